#include "version1/network.hpp"

namespace sgpc::version1 {
namespace {

constexpr int32_t kLargestAdaptation = 65535;
constexpr size_t kWidestLayer = 1024;

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::memcpy(values.data(), tensor.bytes.data(), values.size() * sizeof(T));
  return values;
}

bool is_layer(const Tensor& weights, const Tensor& biases) {
  if (weights.type != NumberType::i16 || biases.type != NumberType::i32 || weights.shape.size() != 2) return false;
  const auto fits = [](size_t size, size_t multiple) { return size && size <= kWidestLayer && size % multiple == 0; };
  const size_t outputs = weights.shape[0];
  return fits(outputs, 16) && fits(weights.shape[1], 4) && biases.bytes.size() == outputs * sizeof(int32_t);
}

}  // namespace

Network load_network(const Model& model, const std::string& name) {
  const Error unusable(Fault::model, "the model has no usable network '" + name + "'");
  Network network;
  for (;;) {
    const std::string layer = name + "." + std::to_string(network.layers.size());
    const auto weights = model.tensors.find(layer + ".weight");
    const auto biases = model.tensors.find(layer + ".bias");
    if (weights == model.tensors.end() || biases == model.tensors.end()) break;
    if (!is_layer(weights->second, biases->second)) throw unusable;
    const std::vector<size_t>& shape = weights->second.shape;
    network.layers.emplace_back(int(shape[1]), int(shape[0]), values_of<int16_t>(weights->second).data(),
                                values_of<int32_t>(biases->second).data());
  }
  if (const auto found = model.adaptation.find(name); found != model.adaptation.end()) {
    network.adaptation = found->second;
  }
  if (network.adaptation < 0 || network.adaptation > kLargestAdaptation) throw unusable;
  return network;
}

}  // namespace sgpc::version1

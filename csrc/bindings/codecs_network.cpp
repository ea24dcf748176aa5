#include "bindings/codecs.hpp"
#include "version1/network.hpp"

namespace sgpc::bindings {

void bind_network(py::module_& module) {
  py::class_<Network>(module, "Network")
      .def(py::init([](const std::vector<std::pair<Array<int16_t>, Array<int32_t>>>& layers, int32_t adaptation) {
        require(0 <= adaptation && adaptation < 1 << 16, "the adaptation is out of range");
        Network network{{}, adaptation, {}};
        for (const auto& [weights, biases] : layers) {
          require(weights.ndim() == 2 && weights.shape(0) % 16 == 0 && weights.shape(1) % 4 == 0,
                  "a layer has a bad shape");
          const auto outputs = static_cast<int>(weights.shape(0)), inputs = static_cast<int>(weights.shape(1));
          network.layers.emplace_back(inputs, outputs, weights.data(), data_of(biases, outputs));
        }
        return network;
      }))
      .def("record",
           [](Network& network, size_t every) {
             network.samples = std::make_shared<Samples>();
             network.samples->every = std::max<size_t>(every, 1);
           })
      .def("take_samples", [](Network& network) {
        require(network.samples != nullptr, "the network is not recording");
        return std::pair(to_array(std::exchange(network.samples->inputs, {})),
                         to_array(std::exchange(network.samples->targets, {})));
      });
}

}  // namespace sgpc::bindings

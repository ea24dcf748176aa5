#include "version1/attributes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace sgpc::version1 {
namespace {

constexpr double kFarthest = 1e12;               // A range from here counts as 0, as does that of a missed shot.
constexpr double kLargestBasis = 1e30;           // Likewise.
constexpr int kColourShifts[] = {8, 16, 0, 24};  // Green, red, blue and alpha in one 32-bit number.

std::string lower_case(std::string name) {
  for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  return name;
}

bool is_among(const std::string& name, std::initializer_list<const char*> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_wanted(const Attribute& attribute) {
  return std::any_of(attribute.channels.begin(), attribute.channels.end(), [](auto& each) { return each.data; });
}

ContextIds low_bytes(const Numbers& numbers) { return {numbers.begin(), numbers.end()}; }

Array<double> ranges_of(const Points& points) {
  const auto& [x, y, z] = points.axes;
  Array<double> ranges(points.size());
  for (size_t row = 0; row < ranges.size(); ++row) {
    const double range = std::sqrt(x[row] * x[row] + y[row] * y[row] + z[row] * z[row]);
    ranges[row] = range < kFarthest ? range : 0;
  }
  return ranges;
}

}  // namespace

bool is_clock(const std::string& name) {
  std::string plain = lower_case(name);
  plain.erase(std::remove(plain.begin(), plain.end(), '_'), plain.end());
  return is_among(plain, {"gpstime", "time", "timestamp", "t", "timensec", "offsettime", "timeoffset"});
}

FieldChain::FieldChain(Parts& parts, const Output& output, size_t count, const ColumnNetworks* networks)
    : parts(parts), output(output), count(count), networks(networks), is_read_(output.cloud.attributes.size()) {}

void FieldChain::set_attribute(size_t index, const Numbers& values) {
  const Attribute& attribute = output.cloud.attributes[index];
  output.put(values, attribute.channels[0]);
  is_read_[index] = true;
  if (attribute.name != "intensity") return;
  for (const int64_t value : values) intensities_.push_back(to_real(value, attribute.type));
}

const Numbers& FieldChain::labels() {
  if (!output.cloud.labels || !labels_.empty()) return labels_;
  FieldHints hints{{}, networks};
  for (const Rows& up : ups) {
    hints.choices.push_back(neighbours(data_or_null(up), data_or_null(side), data_or_null(context_ids)));
  }
  Decoded field = read_field(parts.labels, count, output.cloud.labels->type, hints);
  label_ids_ = low_bytes(field.coded);
  labels_ = std::move(field.values);
  return labels_;
}

void FieldChain::finish(const Points& points) {
  const Cloud& cloud = output.cloud;
  if (cloud.labels) output.put(labels(), *cloud.labels);

  std::vector<size_t> order(cloud.attributes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](size_t i) { return is_clock(cloud.attributes[i].name); });
  while (!order.empty() && !is_wanted(cloud.attributes[order.back()])) order.pop_back();
  if (order.empty()) return;

  if (!surface.empty()) ranges_ = ranges_of(points);
  if (side.empty() && networks) {
    for (const double range : ranges_) centimetres_.push_back(int64_t(range * 100));
  }
  for (const size_t index : order) {
    if (!is_read_[index]) read_attribute(index);
  }
}

void FieldChain::read_attribute(size_t index) {
  const Attribute& attribute = output.cloud.attributes[index];
  if (attribute.is_matrix) {
    for (const Channel& channel : attribute.channels) output.put(read_channel(index, attribute.type), channel);
  } else if (size_of(attribute.type) == 4 && is_among(lower_case(attribute.name), {"rgb", "rgba"})) {
    Numbers packed(count);
    for (const int shift : kColourShifts) {
      const Numbers colour = read_channel(index, NumberType::u8);
      for (size_t row = 0; row < count; ++row) packed[row] |= colour[row] << shift;
    }
    set_attribute(index, packed);
  } else {
    set_attribute(index, read_channel(index, attribute.type));
  }
}

Numbers FieldChain::read_channel(size_t index, NumberType type) {
  Stream& stream = parts.attributes[index];
  const std::string& name = output.cloud.attributes[index].name;
  if (Array<double> estimates = basis_for(lower_case(name)); !estimates.empty()) {
    const double factor = stream.fixed(0.f);
    expect(factor >= 0 && std::isfinite(factor), "an attribute's factor is out of range");
    if (factor > 0) {
      for (double& estimate : estimates) estimate *= factor;
      const Choice choice = Choice().with_context_ids(data_or_null(context_ids)).centred();
      return read_field(stream, count, type, {{choice}, networks, &estimates}).values;
    }
  }
  Decoded field = read_field(stream, count, type, {choices(), networks, nullptr, is_clock(name)});
  if (!field.coded.empty()) {
    recent_ids_ = low_bytes(field.coded);
    recent_[1] = std::exchange(recent_[0], std::move(field.coded));
  }
  return std::move(field.values);
}

// What an attribute of this name is often a multiple of, or nothing.
Array<double> FieldChain::basis_for(const std::string& name) const {
  if (is_among(name, {"range", "distance", "depth"})) return ranges_;
  if (name != "reflectivity" || intensities_.empty()) return {};
  Array<double> basis(ranges_.size());
  for (size_t row = 0; row < basis.size(); ++row) {
    const double product = ranges_[row] * ranges_[row] * intensities_[row];
    basis[row] = std::abs(product) < kLargestBasis ? product : 0;
  }
  return basis;
}

Choices FieldChain::choices() const {
  const int64_t* guide = networks ? data_or_null(surface) : nullptr;
  Choices choices;
  for (const Rows& up : ups) {
    choices.push_back(neighbours(data_or_null(up), data_or_null(side), data_or_null(context_ids)).with_guides(guide));
  }
  const Choice first = choices[0];
  const Choice by_label = label_ids_.empty() ? first : first.with_context_ids(label_ids_.data());
  if (!label_ids_.empty()) choices.push_back(by_label);
  if (!recent_[0].empty()) {
    choices.push_back(first.with_guides(recent_[0].data(), guide));
    choices.push_back(first.with_context_ids(recent_ids_.data()));
  }
  if (!recent_[1].empty()) choices.push_back(first.with_guides(recent_[0].data(), recent_[1].data()));
  if (!centimetres_.empty()) choices.push_back(by_label.with_guides(centimetres_.data()).only_for(Form::levels));
  return choices;
}

}  // namespace sgpc::version1

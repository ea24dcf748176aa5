#include "fields/attributes.hpp"

#include "fields/field.hpp"

namespace sgpc {

struct AttributeCoder::State {
  const Cloud& cloud;
  Stream& labels;
  std::vector<Stream>& attributes;
  const std::vector<double>& tolerances;
  Networks networks;
};

AttributeCoder::AttributeCoder(const Cloud& cloud, Stream& labels, std::vector<Stream>& attributes,
                               const std::vector<double>& tolerances, const Networks& networks)
    : state_(new State{cloud, labels, attributes, tolerances, networks}) {}

AttributeCoder::~AttributeCoder() = default;

Pulses AttributeCoder::code_pulses() { return {}; }

void AttributeCoder::code_rest(const Geometry& geometry) {
  const Cloud& cloud = state_->cloud;
  if (cloud.labels) code_field(state_->labels, {*cloud.labels}, *geometry.raster, {}, state_->networks);
  for (size_t index = 0; index < cloud.attributes.size(); ++index) {
    for (const Channel& channel : cloud.attributes[index].channels) {
      code_field(state_->attributes[index], {channel}, *geometry.raster, {}, state_->networks);
    }
  }
}

}  // namespace sgpc

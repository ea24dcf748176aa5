#include "fields/attributes.hpp"

#include <algorithm>

#include "fields/colour.hpp"
#include "fields/form.hpp"
#include "fields/normals.hpp"
#include "fields/roles.hpp"
#include "fields/shots.hpp"

namespace sgpc {
namespace {

// The fields that an attribute is coded as.
std::vector<Channel> channels_to_code(const Attribute& attribute) {
  return is_packed_colour(attribute) ? unpack_colour(attribute.channels[0]) : attribute.channels;
}

// Tells the guides of an attribute that leaves no planes.
void pass_over(const Attribute& attribute, Guides& guides) {
  for (size_t left = channels_to_code(attribute).size(); left > 0; --left) guides.add({});
}

bool is_zero(const Attribute& attribute, size_t count) {
  return std::all_of(attribute.channels.begin(), attribute.channels.end(), [&](const Channel& channel) {
    return load_integers(channel, 1)[0] == 0 && is_constant(channel, count);
  });
}

bool is_wanted(const Attribute& attribute) {
  return std::any_of(attribute.channels.begin(), attribute.channels.end(), [](const Channel& own) { return own.data; });
}

}  // namespace

AttributeCoder::AttributeCoder(const Cloud& cloud, Stream& labels, std::vector<Stream>& attributes,
                               const std::vector<double>& tolerances, const Networks& networks)
    : cloud_(cloud),
      labels_(labels),
      attributes_(attributes),
      tolerances_(tolerances),
      networks_(networks),
      is_done_(cloud.attributes.size()) {
  tolerances_.resize(cloud.attributes.size());
}

Pulses AttributeCoder::code_pulses() {
  if (cloud_.count == 0 || !(cloud_.grid || find_returns(cloud_))) return {};
  const auto channel = [&](size_t index) { return cloud_.attributes[index].channels[0]; };
  Array<uint8_t> returns;
  if (const auto both = find_returns(cloud_)) {
    returns = code_returns(attributes_[both->first], channel(both->first), channel(both->second), cloud_.count);
    is_done_[both->first] = true;
    is_done_[both->second] = true;
  }
  ClockReadings readings;
  if (const auto time = find_time(cloud_)) {
    readings = code_times(attributes_[*time], {channel(*time), tolerances_[*time]}, cloud_.count, returns);
    ticks_ = readings.ticks;
    is_done_[*time] = true;
  }
  return describe_pulses(std::move(returns), std::move(readings));
}

Plane AttributeCoder::code_labels(const NumberContext& context) {
  const Quantiser quantiser(labels_, {*cloud_.labels}, cloud_.count, numbers_);
  if (quantiser.is_done()) return {};
  NumberContext as_categories = context;
  as_categories.is_categorical = true;
  Plane plane = code_numbers(labels_, numbers_, as_categories);
  quantiser.finish(numbers_);
  return plane;
}

bool AttributeCoder::code_jointly(Stream& stream, size_t index, const NumberContext& context) {
  // Surveys nearly always have more colours than this, and should find that out quickly.
  constexpr size_t kMostUnpackedColours = 1024;
  if (cloud_.count < kFewestForGuides) return false;
  const Attribute* own = &cloud_.attributes[index];
  if (is_packed_colour(*own)) return code_by_palette(stream, unpack_colour(own->channels[0]), kLargestTable, context);
  const std::vector<Channel> vector = find_vector(cloud_, index);
  if (vector.empty() && !starts_colour(cloud_, index)) return false;

  const size_t end = index + (own->channels.size() == 1 ? 3 : 1);
  bool is_exact = true;
  for (size_t other = index; other < end; ++other) is_exact = is_exact && tolerances_[other] == 0 && !is_done_[other];
  if (vector.empty()) {
    const std::vector<Channel> colour = {own[1].channels[0], own[0].channels[0], own[2].channels[0]};
    if (!code_by_palette(stream, colour, is_exact ? kMostUnpackedColours : 0, context)) return false;
  } else if (!code_as_normals(stream, vector, is_exact, context)) {
    return false;
  }
  // All that is left of the other two is a mask that names this one.
  for (size_t other = index + 1; other < end; ++other) {
    is_done_[other] = true;
    if (stream.is_writing()) attributes_[other].uint(uint64_t{1} << (other - index - 1));
  }
  return true;
}

void AttributeCoder::code_attribute(Stream& stream, size_t index, const ShotFacts& shots, NumberContext context) {
  const Attribute& attribute = cloud_.attributes[index];
  if (code_jointly(stream, index, context)) return pass_over(attribute, *context.guides);
  const double tolerance = is_packed_colour(attribute) ? 0 : tolerances_[index];
  context.is_categorical = holds_categories(attribute) && tolerance == 0;
  for (const Channel& channel : channels_to_code(attribute)) {
    const Quantiser quantiser(stream, {channel, tolerance}, cloud_.count, numbers_);
    Plane plane;
    if (!quantiser.is_done()) plane = code_shot_numbers(stream, numbers_, quantiser.ordinal_bytes(), shots, context);
    context.guides->add(std::move(plane));
    quantiser.finish(numbers_);
  }
}

// The attributes that are wanted, and those that they depend on.
std::vector<bool> AttributeCoder::find_needed(const std::vector<uint64_t>& masks) const {
  std::vector<bool> is_needed(masks.size());
  for (size_t index = masks.size(); index-- > 0;) {
    is_needed[index] = is_needed[index] || is_wanted(cloud_.attributes[index]);
    for (size_t back = 1; back <= std::min(index, kGuideReach) && is_needed[index]; ++back) {
      if (masks[index] >> (back - 1) & 1) is_needed[index - back] = true;
    }
  }
  return is_needed;
}

void AttributeCoder::code_rest(Geometry geometry) {
  if (cloud_.count == 0) return;
  const Plane marked_context_ids = mark_missed(geometry);
  geometry.runs_mark_missed = !marked_context_ids.empty();
  if (geometry.runs_mark_missed) geometry.context_ids = &marked_context_ids;
  NumberContext context{geometry.raster, {{geometry.depths, nullptr}, geometry.context_ids}, networks_};
  const Plane labels = cloud_.labels ? code_labels(context) : Plane();
  expect(labels_.unread().empty(), "the labels have bytes after their last field");
  if (attributes_.empty()) return;
  Guides guides(geometry);
  MissedShots missed(geometry);
  context.guides = &guides;
  context.missed = &missed;
  context.ticks = ticks_.empty() ? nullptr : ticks_.data();
  context.peers = labels.empty() ? nullptr : &labels;
  const ShotFacts shots(geometry);

  // An attribute that is all zeros has no bytes. Any other begins with the mask of those that it depends on, unless the
  // chunk is too small for that.
  const bool is_writing = attributes_[0].is_writing();
  const bool has_masks = cloud_.count >= kFewestForGuides;
  std::vector<uint64_t> masks(attributes_.size());
  std::vector<bool> are_zeros(attributes_.size());
  for (size_t index = 0; index < masks.size(); ++index) {
    if (is_done_[index]) continue;
    are_zeros[index] =
        is_writing ? is_zero(cloud_.attributes[index], cloud_.count) : attributes_[index].unread().empty();
    if (is_writing || !has_masks || are_zeros[index]) continue;
    const uint64_t all_earlier = (uint64_t{1} << std::min(index, kGuideReach)) - 1;
    masks[index] = attributes_[index].uint(uint64_t{0}, all_earlier, "an attribute's mask");
  }

  const std::vector<bool> is_needed = find_needed(masks);
  for (size_t index = 0; index < masks.size(); ++index) {
    Stream& stream = attributes_[index];
    guides.start_attribute(index, masks[index]);
    if (is_done_[index] || are_zeros[index] || !is_needed[index]) {
      pass_over(cloud_.attributes[index], guides);
      if (is_writing || !are_zeros[index]) continue;
      for (const Channel& channel : cloud_.attributes[index].channels) fill_channel(channel, cloud_.count, 0);
    } else if (is_writing) {
      Stream body;
      code_attribute(body, index, shots, context);
      if (has_masks) stream.uint(guides.mask());
      stream.append(body);
    } else {
      code_attribute(stream, index, shots, context);
      expect(stream.unread().empty(), "an attribute has bytes after its last field");
    }
  }
}

}  // namespace sgpc

#include "version1/ordered/survey.hpp"

#include "version1/ordered/nearby.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kLargestCellShift = 30;

// The first attribute of shape (N,) that passes the test.
template <class Test>
std::optional<size_t> find_attribute(const Cloud& cloud, Test test) {
  for (size_t index = 0; index < cloud.attributes.size(); ++index) {
    if (!cloud.attributes[index].is_matrix && test(cloud.attributes[index])) return index;
  }
  return {};
}

// The number of each row's return, and that of its pulse's returns. Both are empty if they tell nothing.
struct Returns {
  Numbers numbers, totals;
};

// They are one column, in the part of the first.
Returns read_returns(FieldChain& chain) {
  const auto find = [&](const char* name) {
    return find_attribute(chain.output.cloud,
                          [=](auto& each) { return each.name == name && each.type == NumberType::u8; });
  };
  const auto number = find("return_number");
  const auto total = find("number_of_returns");
  if (!number || !total) return {};
  const Decoded packed = read_field(chain.parts.attributes[*number], chain.count, NumberType::u16);
  Returns returns;
  for (const int64_t both : packed.values) {
    returns.numbers.push_back(both & 255);
    returns.totals.push_back(both >> 8);
  }
  chain.set_attribute(*number, returns.numbers);
  chain.set_attribute(*total, returns.totals);
  return packed.coded.empty() ? Returns() : returns;
}

}  // namespace

// A context id's low bits say whether this row and the one before are last returns, and its high bits how much time
// passed.
Timing read_timing(FieldChain& chain) {
  const size_t count = chain.count;
  const auto [numbers, totals] = read_returns(chain);
  ContextIds is_last(count, 1);
  Numbers starts_pulse(numbers.size());
  for (size_t row = 0; row < numbers.size(); ++row) {
    is_last[row] = numbers[row] >= totals[row];
    starts_pulse[row] = numbers[row] <= 1;
  }
  Timing timing{ContextIds(count), accumulated(starts_pulse)};
  for (size_t row = 0; row < count; ++row) {
    timing.context_ids[row] = is_last[row] + 2 * is_last[(row ? row : count) - 1];
  }
  chain.context_ids = timing.context_ids;
  for (size_t row = 0; row < starts_pulse.size(); ++row) chain.context_ids[row] += uint8_t(4 * starts_pulse[row]);

  const Cloud& cloud = chain.output.cloud;
  if (const auto clock = find_attribute(cloud, [](auto& each) { return is_clock(each.name); })) {
    const FieldHints hints{{Choice().with_context_ids(chain.context_ids.data())}, chain.networks, nullptr, true};
    Decoded times = read_field(chain.parts.attributes[*clock], count, cloud.attributes[*clock].type, hints);
    chain.set_attribute(*clock, times.values);
    if (!times.coded.empty()) timing.pulses = std::move(times.coded);
  }
  if (timing.pulses.empty()) return {};
  for (size_t row = 1; row < count; ++row) {
    const auto passed = uint64_t(minus(timing.pulses[row], timing.pulses[row - 1]));
    timing.context_ids[row] += uint8_t(4 * ((passed > 0) + (passed > 1) + (passed > 8)));
  }
  chain.context_ids = timing.context_ids;
  return timing;
}

void read_neighbours(Stream& stream, const Coordinates& coded, FieldChain& chain) {
  const int shift = stream.uint(0, kLargestCellShift, "the size of a cell");
  const int64_t* axes[] = {coded[0].data(), coded[1].data(), coded[2].data()};
  Rows levels(chain.count);
  chain.ups = {Rows(chain.count), Rows()};
  chain.side.resize(chain.count);
  SGPC_DISPATCH(find_nearby)(axes, chain.count, shift, chain.ups[0].data(), chain.side.data(), levels.data());
  for (size_t row = 0; row < chain.count; ++row) {
    const int distance = clamped((levels[row] >> 7) - (shift - 2), 0, 3);
    chain.context_ids[row] = uint8_t(4 * distance + (chain.context_ids[row] & 3));
  }
}

}  // namespace sgpc::version1

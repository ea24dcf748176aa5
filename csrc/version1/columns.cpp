#include "version1/columns.hpp"

#include "version1/columns/decoder.hpp"

namespace sgpc::version1 {
namespace {

constexpr size_t kForms = size_t(Form::plain) + 1;
constexpr size_t kLeastRowsPerRun = 200;
constexpr size_t kLeastRowsPerEntry = 4;  // Of a table.
constexpr size_t kLongestPlain = 6;       // Rows.

Numbers read_plain(Stream& stream, size_t count) {
  expect(count <= kLongestPlain, "a long column is plain");
  Numbers values(count);
  for (int64_t& value : values) value = stream.sint(0);
  return values;
}

Numbers read_runs(Stream& stream, size_t count) {
  const auto changes = stream.uint(size_t(), count / kLeastRowsPerRun, "the number of runs");
  expect(changes, "a column of runs has one run");
  const Numbers lengths = read_counts(stream, changes, count);
  const Numbers run_values = read_column(stream, changes + 1);
  Numbers values;
  for (size_t run = 0; run < changes; ++run) values.insert(values.end(), size_t(lengths[run]), run_values[run]);
  values.resize(count, run_values.back());
  return values;
}

Numbers read_table(Stream& stream, size_t count) {
  const size_t most = std::min<size_t>(kLargestAlphabet, count / kLeastRowsPerEntry);
  const auto size = stream.uint(size_t(), most, "the size of a table");
  expect(size, "a table is empty");
  return accumulated(read_column(stream, size));
}

auto model_for(Form form) {
  switch (form) {
    case Form::mixed:
      return SGPC_DISPATCH(decode_mixed);
    case Form::counted:
      return SGPC_DISPATCH(decode_counted);
    case Form::quick:
      return SGPC_DISPATCH(decode_quick);
    case Form::learned:
      return SGPC_DISPATCH(decode_learned);
    case Form::swept:
    case Form::radial:
      return SGPC_DISPATCH(decode_swept);
    case Form::levels:
      return SGPC_DISPATCH(decode_levels);
    default:
      return SGPC_DISPATCH(decode_clock);
  }
}

}  // namespace

Choice neighbours(const int32_t* up, const int32_t* side, const uint8_t* context_ids) {
  Choice choice;
  choice.up = up;
  choice.side = side;
  choice.context_ids = context_ids;
  return choice;
}

Decoded read_coded_column(Stream& stream, size_t count, const Choices& choices, const ColumnNetworks* networks) {
  const auto head = stream.uint(size_t(), 2 * kForms * choices.size() - 1, "a column's form");
  const auto form = Form(head % kForms);
  const bool has_table = head / kForms % 2;
  const Choice& choice = choices[head / kForms / 2];
  if (form == Form::constant) return {Numbers(count, count ? stream.sint(0) : 0), {}};
  if (form == Form::plain) return {read_plain(stream, count), {}};
  if (form == Form::runs) return {read_runs(stream, count), {}};

  const bool fits = choice.only_form ? form == choice.only_form && !has_table : form <= Form::learned;
  expect(fits && (has_table || form > Form::counted), "a column's model does not go with its context");
  const Numbers table = has_table ? read_table(stream, count) : Numbers();
  Column column{choice, form, has_table ? int64_t(table.size()) : choice.period};
  column.count = count;
  if (networks) column.network = form == Form::levels ? &networks->levels : &networks->learned;
  const std::string_view coded = stream.block();
  const std::string_view raw = stream.block();
  Decoded decoded{{}, Numbers(count)};
  ColumnDecoder coder(coded, raw);
  model_for(form)(coder, decoded.coded.data(), column);
  decoded.values = decoded.coded;
  if (has_table) {
    for (int64_t& value : decoded.values) value = table[size_t(clamped<int64_t>(value, 0, column.size - 1))];
  }
  return decoded;
}

Numbers read_column(Stream& stream, size_t count, const Choice& choice) {
  return read_coded_column(stream, count, {choice}, nullptr).values;
}

Numbers read_counts(Stream& stream, size_t count, size_t total, const Choice& choice) {
  Numbers counts = read_column(stream, count, choice);
  uint64_t left = total;
  for (const int64_t each : counts) {
    expect(uint64_t(each) <= left, "counts add up to more than there is");
    left -= uint64_t(each);
  }
  return counts;
}

}  // namespace sgpc::version1

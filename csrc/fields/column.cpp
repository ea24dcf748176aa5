#include "fields/column.hpp"

#include <algorithm>
#include <vector>

#include "fields/sample.hpp"
#include "fields/scalar.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

enum class Form { constant, plain, runs, sparse, from_usual, from_previous, from_line };

constexpr size_t kMostPlain = 4;       // So few values are stored as they are.
constexpr size_t kShortestRuns = 8;    // The mean length from which runs, or the gaps between rare values, are stored.
constexpr size_t kFewestForRuns = 64;  // Values.
constexpr size_t kColumnSample = 128;  // Values that choose the predictor.
constexpr int kForms = 7;
constexpr int kLongestUsualLength = 17;  // Keeps the form and the length in one byte.

struct Choice {
  Form form = Form::from_usual;
  int64_t usual = 0;     // The first prediction, and under `from_usual` all of them.
  int usual_length = 0;  // Of the errors, in bits.
  double bits = 0;       // For each value.
};

SGPC_INLINE int64_t predict(const Choice& choice, const int64_t* values, size_t row) {
  if (choice.form == Form::from_usual || row == 0) return choice.usual;
  if (choice.form == Form::from_previous || row == 1) return values[row - 1];
  return plus(values[row - 1], minus(values[row - 1], values[row - 2]));
}

Choice choose_predictor(const Column& values) {
  const Array<int32_t> rows = spread_rows(values.size(), kColumnSample);
  const int64_t usual = usual_value(values);

  Choice best;
  for (const Form form : {Form::from_usual, Form::from_previous, Form::from_line}) {
    Choice choice{form, form == Form::from_usual ? usual : values[0]};
    ErrorCost cost;
    for (const size_t row : rows) cost.add(minus(values[row], predict(choice, values.data(), row)));
    choice.bits = cost.bits();
    choice.usual_length = std::min(cost.usual_length(), kLongestUsualLength);
    if (form == Form::from_usual || choice.bits < best.bits) best = choice;
  }
  return best;
}

Choice choose_form(const Column& values, bool has_kinds) {
  const size_t count = values.size();
  const size_t changes = summarise(values).changes;
  if (changes == 0) return {Form::constant};
  if (count <= kMostPlain) return {Form::plain};
  // Runs take no notice of kinds, so they must be long to be worth it.
  const size_t shortest = has_kinds ? kShortestRuns * kShortestRuns : kShortestRuns;
  if (count < kFewestForRuns || changes * shortest > 2 * count) return choose_predictor(values);
  const int64_t usual = usual_value(values);
  const size_t others = count - std::count(values.begin(), values.end(), usual);
  if (others <= changes && others * shortest <= count) return {Form::sparse, usual};
  return changes * shortest <= count ? Choice{Form::runs} : choose_predictor(values);
}

void code_sparse(Stream& stream, Column& values, int64_t usual) {
  Column gaps;
  Column others;
  for (size_t row = 0, start = 0; row < values.size() && stream.is_writing(); ++row) {
    if (values[row] == usual) continue;
    gaps.push_back(int64_t(row - start));
    others.push_back(values[row]);
    start = row + 1;
  }
  usual = stream.sint(usual);
  const size_t count = stream.uint(others.size(), values.size() / kShortestRuns, "the number of rare values");
  code_counts(stream, gaps, count, values.size() - count);
  code_column(stream, others, count);
  if (stream.is_writing()) return;
  std::fill(values.begin(), values.end(), usual);
  for (size_t index = 0, start = 0; index < count; start += gaps[index++] + 1)
    values[start + gaps[index]] = others[index];
}

void code_runs(Stream& stream, Column& values) {
  Column lengths;  // Of all runs but the last.
  Column heads;
  if (stream.is_writing()) {
    heads.push_back(values[0]);
    for (size_t row = 1, start = 0; row < values.size(); ++row) {
      if (values[row] == values[start]) continue;
      lengths.push_back(int64_t(row - start));
      heads.push_back(values[row]);
      start = row;
    }
  }
  const size_t changes = stream.uint(lengths.size(), values.size() / kShortestRuns, "the number of runs");
  expect(changes > 0, "a column of runs has one run");
  code_counts(stream, lengths, changes, values.size());
  code_column(stream, heads, changes + 1);
  if (stream.is_writing()) return;
  auto next = values.begin();
  for (size_t run = 0; run < changes; ++run) next = std::fill_n(next, lengths[run], heads[run]);
  std::fill(next, values.end(), heads.back());
}

void code_errors(Stream& stream, Column& values, Choice choice, const uint8_t* kinds) {
  choice.usual = stream.sint(choice.usual);
  std::vector<NumberModel> models(kinds ? 16 : 1, NumberModel(choice.usual_length));
  code_block(stream, [&](auto& coder) {
    for (size_t row = 0; row < values.size(); ++row) {
      const int64_t prediction = predict(choice, values.data(), row);
      values[row] = plus(prediction, models[kinds ? kinds[row] & 15 : 0].code(coder, minus(values[row], prediction)));
    }
  });
}

}  // namespace

void code_column(Stream& stream, Column& values, size_t count, const uint8_t* kinds) {
  values.resize(count);
  if (count == 0) return;
  Choice choice = stream.is_writing() ? choose_form(values, kinds) : Choice{};
  const int head = stream.uint(int(choice.form) + kForms * choice.usual_length, 127, "a column's form");
  choice.form = Form(head % kForms);
  choice.usual_length = head / kForms;
  if (choice.form == Form::constant) {
    std::fill(values.begin(), values.end(), stream.sint(values[0]));
  } else if (choice.form == Form::plain) {
    expect(count <= kMostPlain, "a long column is plain");
    int64_t previous = 0;
    for (int64_t& value : values) previous = value = plus(previous, stream.sint(minus(value, previous)));
  } else if (choice.form == Form::runs) {
    code_runs(stream, values);
  } else if (choice.form == Form::sparse) {
    code_sparse(stream, values, choice.usual);
  } else {
    code_errors(stream, values, choice, kinds);
  }
}

void code_counts(Stream& stream, Column& counts, size_t count, uint64_t total) {
  code_column(stream, counts, count);
  for (const int64_t value : counts) {
    expect(value >= 0 && uint64_t(value) <= total, "counts add up to more than there is");
    total -= uint64_t(value);
  }
}

double estimate_column(const Column& values) {
  constexpr double kHeadBits = 24;
  constexpr double kBitsOfRun = 12;
  const size_t changes = summarise(values).changes;
  if (changes * kShortestRuns <= values.size()) return kHeadBits + kBitsOfRun * double(changes);
  return kHeadBits + choose_predictor(values).bits * double(values.size());
}

}  // namespace sgpc

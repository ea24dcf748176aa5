#include "fields/column.hpp"

#include <algorithm>
#include <vector>

#include "fields/predictor.hpp"
#include "fields/scalar.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

// A column's head is its form, or from `predicted` on also its predictor and the usual length of its errors.
enum Form { constant, plain, runs, sparse, predicted };

constexpr size_t kMostPlain = 4;       // So few values are stored as they are.
constexpr size_t kShortestRuns = 8;    // The mean length from which runs, or the gaps between rare values, are stored.
constexpr size_t kFewestForRuns = 64;  // Values.

Form choose_form(const Column& values, bool has_context_ids) {
  const size_t count = values.size();
  const size_t changes = summarise(values).changes;
  if (changes == 0) return constant;
  if (count <= kMostPlain) return plain;
  // Runs make no use of context ids, so they must be long to be worth it.
  const size_t shortest = has_context_ids ? kShortestRuns * kShortestRuns : kShortestRuns;
  if (count < kFewestForRuns || changes * shortest > 2 * count) return predicted;
  const size_t others = count - std::count(values.begin(), values.end(), usual_value(values));
  if (others <= changes && others * shortest <= count) return sparse;
  return changes * shortest <= count ? runs : predicted;
}

void code_sparse(Stream& stream, Column& values) {
  const int64_t usual = stream.sint(stream.is_writing() ? usual_value(values) : 0);
  Column gaps;
  Column others;
  for (size_t row = 0, start = 0; row < values.size() && stream.is_writing(); ++row) {
    if (values[row] == usual) continue;
    gaps.push_back(int64_t(row - start));
    others.push_back(values[row]);
    start = row + 1;
  }

  const size_t count = stream.uint(others.size(), values.size() / kShortestRuns, "the number of rare values");
  code_counts(stream, gaps, count, values.size() - count);
  code_column(stream, others, count);
  if (stream.is_writing()) return;
  std::fill(values.begin(), values.end(), usual);
  size_t row = 0;
  for (size_t index = 0; index < count; ++index) {
    row += gaps[index];
    values[row++] = others[index];
  }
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

void code_predicted(Stream& stream, Column& values, ColumnPredictor predictor, const uint8_t* context_ids) {
  predictor.first = stream.sint(predictor.first);
  if (predictor.type >= ColumnPredictor::lagged) {
    predictor.lag = stream.uint(predictor.lag - 1, ColumnPredictor::kLongestLag - 1, "a column's lag") + 1;
  }
  std::vector<NumberModel> models(context_ids ? 16 : 1, NumberModel(predictor.usual_length));
  code_block(stream, [&](auto& coder) {
    for (size_t row = 0; row < values.size(); ++row) {
      const int64_t prediction = predictor.predict(values.data(), row);
      NumberModel& model = models[context_ids ? context_ids[row] & 15 : 0];
      values[row] = plus(prediction, model.code(coder, minus(values[row], prediction)));
    }
  });
}

}  // namespace

void code_column(Stream& stream, Column& values, size_t count, const uint8_t* context_ids) {
  constexpr int kTypes = ColumnPredictor::kTypes;
  constexpr int kLengths = 65;  // Of an error: 0 to 64 bits.
  values.resize(count);
  if (count == 0) return;
  int head = stream.is_writing() ? choose_form(values, context_ids) : constant;
  ColumnPredictor predictor;
  if (head == predicted) {
    predictor = choose_predictor(values);
    head += predictor.type + kTypes * predictor.usual_length;
  }
  head = stream.uint(head, predicted + kTypes * kLengths - 1, "a column's form");
  if (head == constant) {
    std::fill(values.begin(), values.end(), stream.sint(values[0]));
  } else if (head == plain) {
    expect(count <= kMostPlain, "a long column is plain");
    int64_t previous = 0;
    for (int64_t& value : values) {
      value = plus(previous, stream.sint(minus(value, previous)));
      previous = value;
    }
  } else if (head == runs) {
    code_runs(stream, values);
  } else if (head == sparse) {
    code_sparse(stream, values);
  } else {
    predictor.type = ColumnPredictor::Type((head - predicted) % kTypes);
    predictor.usual_length = (head - predicted) / kTypes;
    code_predicted(stream, values, predictor, context_ids);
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

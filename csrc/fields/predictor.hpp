// How a plain column's values are predicted from those before them.
#pragma once

#include "entropy/integers.hpp"
#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

struct ColumnPredictor {
  enum Type {
    usual,     // The first prediction throughout.
    previous,  // The value before.
    lagged,    // The value `lag` rows before, as for lasers that take turns.
    stepped,   // The value before, plus the step of `lag` rows before. With a lag of 1, that is a straight line.
  };
  static constexpr int kTypes = stepped + 1;
  static constexpr size_t kLongestLag = 128;

  SGPC_INLINE int64_t predict(const int64_t* values, size_t row) const {
    if (type == usual || row == 0) return first;
    const int64_t last = values[row - 1];
    if (type == lagged && row >= lag) return values[row - lag];
    if (type == stepped && row > lag) return plus(last, minus(values[row - lag], values[row - lag - 1]));
    return last;
  }

  Type type = usual;
  int64_t first = 0;
  size_t lag = 1;

  // Of the errors in a sample.
  int usual_length = 0;
  double bits = 0;  // For each value.
};

ColumnPredictor choose_predictor(const Column& values);

// Adds to each of `count` lengths the bits by which that value of `earlier`, or the step to it, differs from the one
// that follows them all. It reads one value before them too.
template <Target>
void add_lag_lengths(const int64_t* earlier, size_t count, bool of_steps, int64_t* lengths);

}  // namespace sgpc

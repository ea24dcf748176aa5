// From a field's values, of any number type, to the integers that are coded, and back.
#pragma once

#include "cloud/cloud.hpp"
#include "fields/column.hpp"
#include "fields/grid.hpp"

namespace sgpc {

struct Field {
  Channel values;  // An encoder reads them, and a decoder fills them unless their data is null.

  // Only an encoder has the rest.
  double tolerance = 0;  // Each value decodes at most this far off. NaN, infinities and integers' extremes stay exact.
  Channel decoded = {};  // If it has data, it gets the values as they will decode. It has their type.
};

// Whether every row has the same bits.
bool is_constant(const Channel& values, size_t count);
// Gives every row one value, as `load_integers` would give it. A channel with no data is passed over.
void fill_channel(const Channel& values, size_t count, int64_t value);

class Quantiser {
 public:
  // Writes or reads how values turn into numbers, which rise with them. An encoder gets `count` numbers to code, and a
  // decoder room for them. With `skips_constant`, a constant field is done with here, and has no numbers.
  Quantiser(Stream& stream, const Field& field, size_t count, Column& numbers, bool skips_constant = true);

  bool is_done() const { return is_done_; }

  // In a decoder, fills the field from its numbers, which are used up.
  void finish(Column& numbers) const;

  // The numbers that are nearest to one estimate a row.
  Column numbers_near(const double* estimates) const;

  // The size of the floats whose ordinals the numbers are, or 0 if they are evenly spaced.
  size_t ordinal_bytes() const;

 private:
  void quantise(const Field& field, Column& numbers);
  void divide_by_step(Column& numbers, double tolerance);
  void store(Column& numbers, const Channel& target) const;

  Channel target_;  // Has no data in an encoder.
  size_t count_;
  bool is_done_ = false;
  FloatGrid grid_;
  Column corrections_;  // To the ordinals of floats. Empty if the grid misses none.
  // With a step over 1, a number n stands for `low + n * step`, or for `low + span` if that is less.
  uint64_t step_ = 1;
  int64_t low_ = 0;
  uint64_t span_ = 0;
};

}  // namespace sgpc

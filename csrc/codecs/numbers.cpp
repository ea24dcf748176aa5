// A column of amounts: what is left after the best recent guess, under adaptive tables.
#include <memory>

#include "codecs/forecast.hpp"
#include "entropy/adaptive.hpp"

namespace sgpc {
namespace {

template <class Coder, class Value>
void code_numbers(Coder& coder, Value* values, const Surroundings& around, size_t sample) {
  constexpr int kLevels = 40, kSurprises = 4;
  const auto model = std::make_unique<IntegerModel<kLevels * kSurprises>>();
  Forecast forecast;
  int32_t last_error = 0;
  for_sampled_rows(around.count, sample, [&](size_t row) {
    forecast.look(values, around, row);
    const int best = forecast.best();
    const int32_t guess = forecast.guesses[best], usual = forecast.habits->errors[best] >> 4;
    // Half-bit steps of the usual error, and how far the last error and the guesses' disagreement are above it.
    const int32_t doubt = log_128(std::abs(forecast.guesses[4] - forecast.guesses[3])) + last_error - 2 * usual;
    const int context = std::min(usual >> 6, kLevels - 1) * kSurprises + clamped((doubt + 320) >> 8, 0, kSurprises - 1);
    const int64_t expected = plus(forecast.left, guess);
    const int64_t error = model->code(coder, Coder::kEncoding ? minus(values[row], expected) : 0, context);
    if constexpr (!Coder::kEncoding) values[row] = plus(expected, error);
    forecast.learn(values[row], around);
    last_error = log_128(std::abs(change(0, error)));
  });
}

}  // namespace

std::string encode_numbers(const int64_t* values, const Surroundings& around, const ColumnNetwork*, size_t sample) {
  return on_vector_path([&](auto) {
    Encoder coder;
    code_numbers(coder, values, around, sample);
    return coder.finish();
  });
}

void decode_numbers(std::string_view stream, const Surroundings& around, const ColumnNetwork*, int64_t* values) {
  on_vector_path([&](auto) {
    Decoder coder(stream);
    code_numbers(coder, values, around, 1);
  });
}

}  // namespace sgpc

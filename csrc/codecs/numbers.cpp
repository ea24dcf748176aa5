// A column of amounts: under a network that weighs all guesses, or under adaptive tables around the best one.
#include <memory>

#include "codecs/forecast.hpp"
#include "entropy/mixture.hpp"

namespace sgpc {
namespace {

class TabledNumbers {
 public:
  template <class Path, class Coder>
  SGPC_INLINE int64_t code_change(Path, Coder& coder, int64_t changed, const Forecast& forecast, const int64_t*,
                                  const Surroundings&, size_t) {
    const int best = forecast.best();
    const int32_t guess = forecast.guesses[best], usual = forecast.habits->errors[best] >> 4;
    // Half-bit steps of the usual error, and how far the last error and the guesses' disagreement are above it.
    const int32_t doubt = log_128(std::abs(forecast.guesses[4] - forecast.guesses[2])) + last_error_ - 2 * usual;
    const int context = std::min(usual >> 6, kLevels - 1) * kDoubts + clamped((doubt + 320) >> 8, 0, kDoubts - 1);
    const int64_t error = model_.code(coder, minus(changed, guess), context);
    last_error_ = log_128(std::abs(change(0, error)));
    return plus(guess, error);
  }

 private:
  static constexpr int kLevels = 40, kDoubts = 4;
  IntegerModel<kLevels * kDoubts> model_;
  int32_t last_error_ = 0;
};

class LearnedNumbers {
 public:
  explicit LearnedNumbers(const Network& network) : mixture_(network) {}

  template <class Path, class Coder>
  SGPC_INLINE int64_t code_change(Path path, Coder& coder, int64_t changed, const Forecast& forecast,
                                  const int64_t* values, const Surroundings& around, size_t row) {
    const int best = forecast.best();
    const int32_t *guesses = forecast.guesses, *errors = forecast.habits->errors;
    const int32_t guess = guesses[best], usual = errors[best] >> 4;
    // The mixture reaches only so far, so of a wide column it codes the top bits.
    const int raw = std::max((usual >> 7) - 8, 0);
    const auto at = [&](const int64_t* column, size_t other) {
      return other < row ? change(column[row - 1], column[other]) : 0;
    };
    const size_t up = around.up_of(row);

    int32_t* m = evidence_.measures;
    for (int k = 0; k < 4; ++k) m[k] = guesses[k + 1], m[4 + k] = at(values, row - 2 - k);
    m[8] = at(values, around.side_of(row)), m[9] = at(values, up - 1), m[10] = at(values, up + 2);
    m[11] = at(values, around.up_of(up)), m[12] = change(forecast.left, forecast.habits->level);
    m[13] = forecast.habits->changes[0], m[14] = misses_[0], m[15] = misses_[1];
    // In units of the usual error, so that one network serves any scale.
    const int64_t per_error = decay(usual << (kLogitBits - 7));
    for (int k = 0; k < 16; ++k) m[k] = static_cast<int32_t>(within<int64_t>(m[k] * per_error >> 26, 1 << 26));
    for (int k = 0; k < kGuesses; ++k) m[16 + k] = (errors[k] >> 7) - (usual >> 3);
    for (int k = 0; k < 2; ++k) {
      const int32_t size = log_128(std::abs(forecast.guide_changes[k]));
      m[21 + k] = (size - (guide_sizes_[k] >> 4)) >> 2;
      guide_sizes_[k] += size - (guide_sizes_[k] >> 4);
      const bool has_both = around.guides[k] && around.up && row;
      m[23 + k] = has_both ? (log_128(std::abs(change(around.guides[k][up], around.guides[k][row]))) - size) >> 2 : 0;
      m[25 + k] = within(forecast.guide_changes[k], 1 << 20);
    }
    m[27] = usual >> 3, m[28] = (quick_error_ - usual) >> 2, m[29] = ((slow_error_ >> 7) - usual) >> 2;
    m[30] = around.up ? 64 : -64, m[31] = around.up && around.kinds ? around.kind(row) * 8 - 64 : 0;
    for (int k = 0; k < kGuesses; ++k) evidence_.centres[k] = (guesses[k] - guess) >> raw;
    evidence_.log_scale = (usual << (kLogitBits - 7)) - (raw << kLogitBits);

    const int64_t error = minus(changed, guess);
    const auto top = uint64_t(mixture_.code(path, coder, error >> raw, evidence_));
    const auto coded = static_cast<int64_t>(top << raw | code_raw(coder, uint64_t(error), raw));

    misses_[1] = misses_[0], misses_[0] = change(0, coded);
    const int32_t size = log_128(std::abs(misses_[0]));
    quick_error_ += (size - quick_error_) >> 2, slow_error_ += size - (slow_error_ >> 7);
    return plus(guess, coded);
  }

 private:
  MixtureCoder mixture_;
  Evidence evidence_;
  int32_t misses_[2] = {}, guide_sizes_[2] = {}, quick_error_ = 0, slow_error_ = 0;
};

template <class Coder, class Value, class Model>
void code_with(Model& model, Coder& coder, Value* values, const Surroundings& around, size_t sample) {
  on_vector_path([&](auto path) {
    Forecast forecast;
    for_sampled_rows(around.count, sample, [&](size_t row) {
      forecast.look(values, around, row);
      const int64_t wanted = Coder::kEncoding ? minus(values[row], forecast.left) : 0;
      const int64_t changed = model.code_change(path, coder, wanted, forecast, values, around, row);
      if constexpr (!Coder::kEncoding) values[row] = plus(forecast.left, changed);
      forecast.learn(values[row], around);
    });
  });
}

template <class Coder, class Value>
void code_numbers(Coder& coder, Value* values, const Surroundings& around, const Network* network, size_t sample) {
  if (network) return code_with(*std::make_unique<LearnedNumbers>(*network), coder, values, around, sample);
  code_with(*std::make_unique<TabledNumbers>(), coder, values, around, sample);
}

}  // namespace

std::string encode_numbers(const int64_t* values, const Surroundings& around, const Network* network, size_t sample) {
  Encoder coder;
  code_numbers(coder, values, around, network, sample);
  return coder.finish();
}

void decode_numbers(std::string_view stream, const Surroundings& around, const Network* network, int64_t* values) {
  Decoder coder(stream);
  code_numbers(coder, values, around, network, 1);
}

}  // namespace sgpc

// Events that seldom happen. Only the number of trials between them is stored, so a trial takes almost no time.
#pragma once

#include <type_traits>

#include "fields/column.hpp"
#include "fields/scalar.hpp"

namespace sgpc {

template <bool kEncoding>
class RareEvents {
 public:
  explicit RareEvents(Column& gaps) : gaps_(gaps) { restart(); }

  // Writes or reads whether the event happens at this trial.
  SGPC_INLINE bool code(bool happens) {
    if (pass(1, happens)) return false;
    if constexpr (kEncoding) gaps_.push_back(trials_);
    restart();
    return true;
  }

  // Goes past so many trials and returns true, unless the event happens among them, as only an encoder is told.
  SGPC_INLINE bool pass(int64_t count, bool happens) {
    if (kEncoding ? happens : count > trials_) return false;
    trials_ += kEncoding ? count : -count;
    return true;
  }

 private:
  SGPC_INLINE void restart() {
    if constexpr (kEncoding) {
      trials_ = 0;
    } else {
      trials_ = next_ < gaps_.size() ? gaps_[next_++] : INT64_MAX;
    }
  }

  Column& gaps_;
  size_t next_ = 0;
  int64_t trials_;  // Since the last event in an encoder, and until the next in a decoder.
};

// Calls `code(coder, events)`, as `code_block` does. The gaps between events come before the coder's block.
template <class Code>
void code_with_rare_events(Stream& stream, size_t most_trials, Code code) {
  Column gaps;
  Stream later;  // An encoder knows the gaps last.
  const auto code_trials = [&](auto& coder) {
    RareEvents<std::decay_t<decltype(coder)>::kEncoding> events(gaps);
    code(coder, events);
  };
  if (stream.is_writing()) code_block(later, code_trials);
  const size_t count = stream.uint(gaps.size(), most_trials, "the number of rare events");
  code_counts(stream, gaps, count, most_trials);
  if (stream.is_writing()) return stream.append(later);
  code_block(stream, code_trials);
}

}  // namespace sgpc

// One column of integers as a stream holds it: its form, perhaps a table of its values, and the coded rows.
#pragma once

#include <memory>
#include <optional>

#include "util/stream.hpp"
#include "version1/columns/column.hpp"
#include "version1/network.hpp"
#include "version1/numbers.hpp"

namespace sgpc::version1 {

// One of the contexts that the encoder chose among.
struct Choice : Context {
  std::optional<Form> only_form;  // From `swept` to `clock`, if it is meant for that model alone.
  int64_t period = 0;             // Of a clock.

  Choice with_context_ids(const uint8_t* other) const {
    Choice choice = *this;
    choice.context_ids = other;
    return choice;
  }
  Choice with_guides(const int64_t* first, const int64_t* second = nullptr, const int64_t* third = nullptr) const {
    Choice choice = *this;
    choice.guides = {first, second, third};
    return choice;
  }
  Choice centred() const {
    Choice choice = *this;
    choice.is_centred = true;
    return choice;
  }
  Choice only_for(Form form) const {
    Choice choice = *this;
    choice.only_form = form;
    return choice;
  }
};
using Choices = std::vector<Choice>;

Choice neighbours(const int32_t* up, const int32_t* side = nullptr, const uint8_t* context_ids = nullptr);

// The networks of the forms `learned` and `levels`.
struct ColumnNetworks {
  Network learned, levels;
};

struct Decoded {
  Numbers values;
  Numbers coded;  // What the model saw, for later columns to lean on. Empty if the column hardly changes.
};

Decoded read_coded_column(Stream& stream, size_t count, const Choices& choices, const ColumnNetworks* networks);
Numbers read_column(Stream& stream, size_t count, const Choice& choice = {});
// A column of counts that add up to at most `total`.
Numbers read_counts(Stream& stream, size_t count, size_t total, const Choice& choice = {});

}  // namespace sgpc::version1

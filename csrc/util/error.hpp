// The one exception of the core. The C API turns it into a status, and Python into one of `sgpc.Error`'s family.
#pragma once

#include <stdexcept>
#include <string>

#include "util/portable.hpp"

namespace sgpc {

enum class Fault {
  corrupt,   // The bytes say something that no encoder writes.
  format,    // They are not a .sgpc file, or need a newer release.
  limit,     // The data is past a documented limit.
  model,     // A model is missing or not usable.
  argument,  // The caller asked for something that makes no sense.
};

struct Error : std::runtime_error {
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault(fault) {}
  Fault fault;
};

[[noreturn]] SGPC_NOINLINE inline void refuse(const char* what_is_wrong) { throw Error(Fault::corrupt, what_is_wrong); }

// Refuses a damaged stream.
SGPC_INLINE void expect(bool condition, const char* what_is_wrong) {
  if (!condition) refuse(what_is_wrong);
}

}  // namespace sgpc

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sgpc {

// As FIPS 180-4 defines it.
std::array<uint8_t, 32> sha256(std::string_view bytes);

}  // namespace sgpc

#pragma once

#include <cstdint>
#include <string_view>

namespace sgpc {

// That of zlib and PNG. `before` is the CRC of the bytes that come before these.
uint32_t crc32(std::string_view bytes, uint32_t before = 0);

}  // namespace sgpc

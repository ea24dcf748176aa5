// The little-endian fields that files are made of. A Stream either writes or reads, through the same methods, so each
// piece of syntax is written once: a method takes the value to write, which a reader ignores, and returns the value
// that was coded.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace sgpc {

class Stream {
 public:
  // A stream to write.
  Stream() = default;
  // A stream that reads `bytes`, which must outlive it.
  explicit Stream(std::string_view bytes) : unread_(bytes), is_writing_(false) {}

  bool is_writing() const { return is_writing_; }
  const std::string& written() const { return written_; }
  std::string_view unread() const { return unread_; }

  // Seven bits a byte, lowest first. The top bit says that more follow.
  uint64_t uint(uint64_t value) {
    if (!is_writing_) return read_uint();
    uint64_t rest = value;
    for (; rest > 127; rest >>= 7) written_.push_back(static_cast<char>(rest | 128));
    written_.push_back(static_cast<char>(rest));
    return value;
  }

  // The same for a number or an enum from 0 to `most`. The error calls it `name`.
  template <class T>
  T uint(T value, uint64_t most, const char* name) {
    const uint64_t coded = uint(static_cast<uint64_t>(value));
    if (coded > most) {
      const std::string excess = " is " + std::to_string(coded) + ", over its limit of " + std::to_string(most);
      throw Error(Fault::corrupt, name + excess);
    }
    return static_cast<T>(coded);
  }

  bool flag(bool value, const char* name) { return uint(value, 1, name); }

  // 0, -1, 1, -2 ... as the uints 0, 1, 2, 3 ...
  int64_t sint(int64_t value) {
    const uint64_t folded = uint(uint64_t(value) << 1 ^ uint64_t(value >> 63));
    return static_cast<int64_t>(folded >> 1 ^ (0 - (folded & 1)));
  }

  // A number's own bytes. The build refuses big-endian processors.
  template <class T>
  T fixed(T value) {
    const std::string_view bytes = raw({reinterpret_cast<const char*>(&value), sizeof value}, sizeof value);
    if (!is_writing_) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  // Bytes whose number both sides know.
  std::string_view raw(std::string_view bytes, uint64_t size) {
    if (is_writing_) {
      written_ += bytes;
      return bytes;
    }
    expect(size <= unread_.size(), "a field runs past its end");
    bytes = unread_.substr(0, size);
    unread_.remove_prefix(size);
    return bytes;
  }

  // A length, then that many bytes.
  std::string_view block(std::string_view bytes = {}) { return raw(bytes, uint(bytes.size())); }

  // Adds what a trial wrote.
  void append(const Stream& other) { written_ += other.written_; }

 private:
  uint64_t read_uint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = fixed<uint8_t>(0);
      expect(shift < 63 || byte < 2, "a number is outside 64 bits");
      value |= uint64_t(byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  std::string written_;
  std::string_view unread_;
  bool is_writing_ = true;
};

}  // namespace sgpc

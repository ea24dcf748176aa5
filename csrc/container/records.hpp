// A file is a header and records. Each has a type, a short summary, a body and a checksum.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/stream.hpp"

namespace sgpc {

constexpr std::string_view kFileHeader = "SGPC\x02";  // The last byte is the newest version.
constexpr size_t kLongestSummary = 255;
constexpr size_t kLongestHead = kLongestSummary + 12;

enum RecordType : uint8_t {
  kFrameRecord = 1,
  kGraphRecord = 2,
  kChunkRecord = 3,
  kModelRecord = 4,
  kRefinementRecord = 5,
  kEndRecord = 6,
  kOptionalBit = 0x80,  // A reader skips an unknown type with this bit, and refuses any other.
  kIndexRecord = kOptionalBit | 1,
};

struct Record {
  uint8_t type;
  std::string summary;  // What a reader needs to decide whether to read the body. The index repeats it.
  std::string body;
};

// Where a record lies. `offset` is that of its first byte, and `size` runs to the end of its checksum.
struct Entry {
  uint8_t type = 0;
  std::string summary;
  uint64_t body_size = 0, offset = 0, size = 0;
};

// The file ends inside a record, or before its end record.
struct CutOff : Error {
  explicit CutOff(const std::string& message) : Error(Fault::corrupt, message) {}
};

// A record's bytes before its body.
std::string head(uint8_t type, std::string_view summary, uint64_t body_size);
std::string record_bytes(uint8_t type, std::string_view summary, std::string_view body);

// Turns records into the bytes that follow `kFileHeader`, and keeps what the end of the file must say about them.
class RecordWriter {
 public:
  struct Mark {
    size_t index_size, count;
    uint32_t chain;
    bool has_bounds;
  };

  std::string add(uint8_t type, std::string_view summary, std::string_view body);
  std::string end(bool is_indexed) const;

  Mark mark() const { return {index_.size(), count_, chain_, has_bounds_}; }
  void forget_since(const Mark& mark);

 private:
  std::string index_;
  size_t count_ = 0;
  uint32_t chain_ = 0;
  bool has_bounds_ = false;  // In a chunk's summary. With an index, a box can then skip the file without reading it.
};

std::string as_file(const std::vector<Record>& records);

// Given the first bytes of a file, as many as `kFileHeader` has unless the file is shorter.
void check_file_header(std::string_view start);
// The next of some heads, for a record that starts at `offset`.
Entry read_head(Stream& heads, uint64_t offset);
// `start` is the file's bytes from `offset`, of which `kLongestHead` are enough.
Entry entry_at(std::string_view start, uint64_t offset, uint64_t file_size);
// The body, if `bytes` are the record that the entry describes and pass their checksum.
std::string_view checked_body(const Entry& entry, std::string_view bytes);

// Checks that the records of a file, given in order, are all there.
class ChainCheck {
 public:
  void add(const Entry& entry, std::string_view bytes);
  void finish() const;

 private:
  uint32_t chain_ = 0;
  std::optional<std::string> ended_;  // The body of the record before, if that was an end record.
};

}  // namespace sgpc

#include "container/records.hpp"

#include "container/crc32.hpp"
#include "container/limits.hpp"

namespace sgpc {
namespace {

constexpr size_t kChecksumSize = 4;
constexpr size_t kIndexedFrom = 9;             // Records. Fewer are as quick to walk.
constexpr uint32_t kSound = 0x2144DF1C;        // The CRC-32 of any bytes followed by their own.
constexpr uint64_t kLargestBody = 1ull << 60;  // So that sums of sizes cannot wrap.

std::string u32_bytes(uint32_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

std::string_view checksum_field(std::string_view record) { return record.substr(record.size() - kChecksumSize); }

void code_head(Stream& stream, Entry& entry) {
  entry.type = stream.fixed(entry.type);
  const size_t summary_size = stream.fixed(uint8_t(entry.summary.size()));
  entry.summary = std::string(stream.raw(entry.summary, summary_size));
  entry.body_size = stream.uint(entry.body_size, kLargestBody, "a record's size");
}

}  // namespace

std::string head(uint8_t type, std::string_view summary, uint64_t body_size) {
  if (summary.size() > kLongestSummary) throw Error(Fault::argument, "a record's summary is over 255 bytes");
  Stream stream;
  Entry entry = {type, std::string(summary), body_size};
  code_head(stream, entry);
  return stream.written();
}

std::string record_bytes(uint8_t type, std::string_view summary, std::string_view body) {
  std::string bytes = head(type, summary, body.size());
  bytes.reserve(bytes.size() + body.size() + kChecksumSize);
  bytes += body;
  bytes += u32_bytes(crc32(bytes));
  return bytes;
}

std::string RecordWriter::add(uint8_t type, std::string_view summary, std::string_view body) {
  std::string bytes = record_bytes(type, summary, body);
  index_ += head(type, summary, body.size());
  chain_ = crc32(checksum_field(bytes), chain_);
  ++count_;
  has_bounds_ |= type == kChunkRecord && summary.size() > 6 * sizeof(double);
  return bytes;
}

std::string RecordWriter::end(bool is_indexed) const {
  const std::string end = record_bytes(kEndRecord, {}, u32_bytes(chain_));
  if (!is_indexed || (count_ < kIndexedFrom && !has_bounds_)) return end;
  const size_t body_size = index_.size() + sizeof(uint32_t);
  const size_t size = head(kIndexRecord, {}, body_size).size() + body_size + kChecksumSize;
  if (size > UINT32_MAX) return end;  // Readers can walk.
  return record_bytes(kIndexRecord, {}, index_ + u32_bytes(uint32_t(size))) + end;
}

void RecordWriter::forget_since(const Mark& mark) {
  index_.resize(mark.index_size);
  count_ = mark.count;
  chain_ = mark.chain;
  has_bounds_ = mark.has_bounds;
}

std::string as_file(const std::vector<Record>& records) {
  std::string file(kFileHeader);
  RecordWriter writer;
  for (const Record& record : records) file += writer.add(record.type, record.summary, record.body);
  file += writer.end(true);
  return file;
}

void check_file_header(std::string_view start) {
  const std::string_view magic = kFileHeader.substr(0, kFileHeader.size() - 1);
  if (start.empty()) throw CutOff("the file is empty");
  if (magic.substr(0, start.size()) == start) throw CutOff("the file is cut off: it ends inside its header");
  if (start.substr(0, magic.size()) != magic) {
    throw Error(Fault::format, "not a .sgpc file, or a damaged one: it does not start with SGPC");
  }
  const int version = uint8_t(start[magic.size()]);
  if (version < 1 || version > kFileHeader.back()) {
    throw Error(Fault::format,
                "the file has format version " + std::to_string(version) + "; it is damaged, or needs a newer sgpc");
  }
}

Entry read_head(Stream& heads, uint64_t offset) {
  const size_t before = heads.unread().size();
  Entry entry;
  code_head(heads, entry);
  entry.offset = offset;
  entry.size = before - heads.unread().size() + entry.body_size + kChecksumSize;
  return entry;
}

Entry entry_at(std::string_view start, uint64_t offset, uint64_t file_size) {
  try {
    Stream stream(start);
    const Entry entry = read_head(stream, offset);
    if (offset + entry.size <= file_size) return entry;
  } catch (const Error&) {  // Its head is cut off.
  }
  throw CutOff("the file is cut off or damaged: the record at byte " + with_commas(offset) + " runs past its end");
}

std::string_view checked_body(const Entry& entry, std::string_view bytes) {
  const std::string start = head(entry.type, entry.summary, entry.body_size);
  if (bytes.size() != start.size() + entry.body_size + kChecksumSize || bytes.substr(0, start.size()) != start ||
      crc32(bytes) != kSound) {
    throw Error(Fault::corrupt,
                "the file is damaged: the record at byte " + with_commas(entry.offset) + " fails its checksum");
  }
  return bytes.substr(start.size(), entry.body_size);
}

void ChainCheck::add(const Entry& entry, std::string_view bytes) {
  const std::string_view body = checked_body(entry, bytes);
  const bool is_refinement = entry.type == kRefinementRecord;
  if (ended_ && !(is_refinement && entry.summary == *ended_)) {
    throw Error(Fault::corrupt, "the end of the file, at byte " + with_commas(entry.offset) + ", is followed by " +
                                    (is_refinement ? "a refinement of another base" : "more data"));
  }
  if (!ended_ && is_refinement) {
    throw Error(Fault::format, "this is a refinement, which decodes only after its base: decode(base + rest)");
  }
  ended_.reset();
  if (entry.type == kEndRecord) {
    ended_ = u32_bytes(chain_);
    expect(body == *ended_, "the file is damaged: records are missing, repeated or out of order");
    chain_ = 0;
  } else if (entry.type != kIndexRecord) {
    chain_ = crc32(checksum_field(bytes), chain_);
  }
}

void ChainCheck::finish() const {
  if (!ended_) throw CutOff("the file is cut off: it has no end record");
}

}  // namespace sgpc

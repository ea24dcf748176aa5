// libFuzzer's mutations on one piece of a .sgpc file. Lengths and checksums are repaired, to reach the inner code.

#include <cstring>
#include <random>
#include <utility>

#include "container/records.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

using namespace sgpc;

constexpr size_t kGrowth = 16;     // Bytes that one mutation may add.
constexpr size_t kHeadBytes = 48;  // Sizes and settings lie at the start of a part, before its coded values.

void mutate(std::string& bytes, std::minstd_rand& random) {
  std::string head = bytes.substr(0, random() % 2 ? kHeadBytes : bytes.size());
  const size_t size = head.size();
  head.resize(size + kGrowth);
  head.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(head.data()), size, head.size()));
  bytes.replace(0, size, head);
}

void mutate_part(std::string& body, std::minstd_rand& random) {
  std::vector<std::string> parts;
  for (Stream reader(body); !reader.unread().empty();) parts.emplace_back(reader.block());
  expect(!parts.empty(), "a chunk has no parts");
  const size_t choices = random() % 2 ? parts.size() : std::min<size_t>(parts.size(), 2);  // Geometry comes first.
  mutate(parts[random() % choices], random);
  Stream writer;
  for (const std::string& part : parts) writer.block(part);
  body = writer.written();
}

std::vector<Record> records_of(std::string_view file) {
  check_file_header(file.substr(0, kFileHeader.size()));
  std::vector<Record> records;
  for (uint64_t offset = kFileHeader.size(); offset < file.size();) {
    const Entry entry = entry_at(file.substr(offset), offset, file.size());
    const std::string_view body = checked_body(entry, file.substr(offset, entry.size));
    if (entry.type != kIndexRecord) records.push_back({entry.type, entry.summary, std::string(body)});
    offset += entry.size;
  }
  expect(!records.empty(), "a file has no records");
  return records;
}

std::string file_of(std::vector<Record> records) {
  constexpr size_t kChecksumSize = 4;
  std::string file(kFileHeader);
  RecordWriter writer;
  for (Record& record : records) {
    if (record.type == kEndRecord) {
      file += std::exchange(writer, {}).end(true);
      continue;
    }
    if (record.type == kRefinementRecord && file.size() > 2 * kChecksumSize) {
      record.summary = file.substr(file.size() - 2 * kChecksumSize, kChecksumSize);
    }
    file += writer.add(record.type, record.summary.substr(0, kLongestSummary), record.body);
  }
  return file;
}

std::string forged(std::string_view file, std::minstd_rand& random) {
  std::vector<Record> records = records_of(file);
  Record* record = &records[random() % records.size()];
  for (int again = 0; again < 2 && record->type != kChunkRecord; ++again) record = &records[random() % records.size()];
  const auto choice = random() % 32;
  if (choice == 0) {
    records.insert(records.begin() + random() % records.size(), Record(*record));
  } else if (choice == 1) {
    std::swap(*record, records[random() % records.size()]);
  } else if (choice < 5) {
    mutate(record->summary, random);
  } else if (record->type == kChunkRecord) {
    mutate_part(record->body, random);
  } else {
    mutate(record->body, random);
  }
  return file_of(std::move(records));
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  try {
    const std::string file = forged({reinterpret_cast<const char*>(data), size}, random);
    if (file.size() > most) return size;
    std::memcpy(data, file.data(), file.size());
    return file.size();
  } catch (const Error&) {
    return LLVMFuzzerMutate(data, size, most);
  }
}

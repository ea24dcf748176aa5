#include "origin.hpp"

#include <cpl_json.h>
#include <cpl_vsi.h>
#include <zstd.h>

#include <cstring>
#include <memory>
#include <pdal/io/LasReader.hpp>
#include <vector>

namespace sgpc_pdal {
namespace {

constexpr size_t kMostSourceBytes = 1 << 28;

// Places in a LAS header.
constexpr size_t kVersion = 24, kHeaderSize = 94, kPointsStart = 96, kVlrCount = 100, kRecordSize = 105;
constexpr size_t kLegacyCount = 107, kScales = 131, kEvlrStart = 235, kCount = 247;

void require(bool condition) {
  if (!condition) throw pdal::pdal_error("readers.sgpc: the stored header of the file's source is damaged");
}

template <class T>
T get(const std::string& bytes, size_t place) {
  require(place + sizeof(T) <= bytes.size());
  T value;
  std::memcpy(&value, &bytes[place], sizeof value);
  return value;
}

template <class T>
void put(std::string& bytes, size_t place, T value) {
  require(place + sizeof(T) <= bytes.size());
  std::memcpy(&bytes[place], &value, sizeof value);
}

std::string unpacked_source(const sgpc_frame& frame) {
  if (!frame.source_header_is_zstd) return {static_cast<const char*>(frame.source_header), frame.source_header_size};
  const auto size = ZSTD_getFrameContentSize(frame.source_header, frame.source_header_size);
  require(size <= kMostSourceBytes);
  std::string bytes(size, '\0');
  require(ZSTD_decompress(bytes.data(), size, frame.source_header, frame.source_header_size) == size);
  return bytes;
}

std::map<std::string, Scaling> read_scalings(pdal::LasReader& reader) {
  constexpr size_t kDescriptorSize = 192, kName = 4, kNameSize = 32, kScale = 112, kOffset = 136;
  constexpr uint8_t kHasScale = 8, kHasOffset = 16;
  const char* data = nullptr;
  const size_t size = reader.vlrData("LASF_Spec", 4, data);
  std::map<std::string, Scaling> scalings;
  for (size_t start = 0; start + kDescriptorSize <= size; start += kDescriptorSize) {
    const std::string descriptor(data + start, kDescriptorSize);
    const uint8_t options = descriptor[2] ? descriptor[3] : 0;  // For plain bytes, they are the number of those.
    const std::string name = descriptor.substr(kName, kNameSize).c_str();
    if (options & kHasScale) scalings[name].scale = get<std::array<double, 3>>(descriptor, kScale);
    if (options & kHasOffset) scalings[name].offset = get<std::array<double, 3>>(descriptor, kOffset);
  }
  return scalings;
}

// `file` is a LAS file with no points.
void read_las(std::string file, pdal::PointTableRef table, Origin& origin) {
  const std::string path = "/vsimem/sgpc_" + std::to_string(reinterpret_cast<uintptr_t>(&origin)) + ".las";
  VSIFCloseL(VSIFileFromMemBuffer(path.c_str(), reinterpret_cast<GByte*>(file.data()), file.size(), false));
  const std::unique_ptr<const char, int (*)(const char*)> unlinked(path.c_str(), VSIUnlink);
  pdal::Options options;
  options.add("filename", path);
  pdal::LasReader reader;
  reader.setOptions(options);
  reader.prepare(table);
  origin.crs = reader.getSpatialReference();
  origin.scalings = read_scalings(reader);
}

// A checksum, flags, the name of the label field, perhaps COPC's octree, and then the file less its point records.
void read_las_source(const std::string& source, pdal::PointTableRef table, Origin& origin) {
  constexpr size_t kFlags = 4, kNameSize = 5, kName = 7;
  constexpr uint8_t kHasOctree = 2;
  size_t start = kName + get<uint16_t>(source, kNameSize);
  origin.label_field = source.substr(kName, start - kName);
  if (get<uint8_t>(source, kFlags) & kHasOctree) start += sizeof(uint32_t) + get<uint32_t>(source, start);
  require(start <= source.size());

  std::string file = source.substr(start);
  uint64_t count = get<uint32_t>(file, kLegacyCount);
  put<uint32_t>(file, kLegacyCount, 0);
  if (get<uint8_t>(file, kVersion + 1) >= 4) {
    count = std::max(count, get<uint64_t>(file, kCount));
    put<uint64_t>(file, kCount, 0);
    const uint64_t removed = count * get<uint16_t>(file, kRecordSize);
    const auto evlr_start = get<uint64_t>(file, kEvlrStart);
    if (evlr_start > removed) put(file, kEvlrStart, evlr_start - removed);
  }
  read_las(file, table, origin);
}

void add_projection_record(std::string& file, uint16_t id, const void* data, size_t size) {
  if (size == 0) return;
  std::string head(54, '\0');
  head.replace(2, 15, "LASF_Projection");
  put(head, 18, id);
  put(head, 20, uint16_t(size));
  file += head + std::string(static_cast<const char*>(data), size);
  put(file, kVlrCount, get<uint32_t>(file, kVlrCount) + 1);
  put(file, kPointsStart, uint32_t(file.size()));
}

// PDAL reads GeoTIFF keys only from a LAS file, so this makes one.
void read_geotiff(const CPLJSONObject& crs, Origin& origin) {
  std::vector<uint16_t> keys;
  std::vector<double> doubles;
  for (const CPLJSONObject& key : crs.GetArray("keys")) keys.push_back(uint16_t(key.ToInteger()));
  for (const CPLJSONObject& value : crs.GetArray("doubles")) doubles.push_back(value.ToDouble());
  const std::string text = crs.GetString("text");

  std::string file = "LASF";
  file.resize(227);
  put(file, kVersion, std::array<uint8_t, 2>{1, 2});
  put(file, kHeaderSize, uint16_t(file.size()));
  put(file, kRecordSize, uint16_t(20));
  put(file, kScales, std::array<double, 3>{1, 1, 1});
  add_projection_record(file, 34735, keys.data(), keys.size() * sizeof(uint16_t));
  add_projection_record(file, 34736, doubles.data(), doubles.size() * sizeof(double));
  add_projection_record(file, 34737, text.data(), text.size());
  pdal::PointTable unused;
  read_las(file, unused, origin);
}

// JSON, and perhaps a zero byte and more.
void read_description(const std::string& source, Origin& origin) {
  CPLJSONDocument document;
  if (source.empty() || source[0] != '{' || !document.LoadMemory(source.c_str())) return;
  origin.label_field = document.GetRoot().GetString("label");
  const CPLJSONObject crs = document.GetRoot().GetObj("las/crs");
  if (!crs.GetString("wkt").empty()) {
    origin.crs = pdal::SpatialReference(crs.GetString("wkt"));
  } else if (crs.GetArray("keys").Size() > 0) {
    read_geotiff(crs, origin);
  }
}

}  // namespace

Origin read_origin(const sgpc_frame& frame, pdal::PointTableRef table) {
  Origin origin;
  if (!frame.source_format) return origin;
  origin.is_las = std::strcmp(frame.source_format, "las") == 0;
  if (origin.is_las) {
    read_las_source(unpacked_source(frame), table, origin);
  } else {
    read_description(unpacked_source(frame), origin);
  }
  return origin;
}

}  // namespace sgpc_pdal

#include "files.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "models/sha256.hpp"

#ifdef SGPC_HAS_ZSTD
#include <zstd.h>
#endif

Decoder make_decoder() {
  Decoder decoder(sgpc_decoder_create(), sgpc_decoder_destroy);
#ifdef SGPC_HAS_ZSTD
  sgpc_decoder_set_zstd(decoder.get(), ZSTD_decompress);
#endif
  return decoder;
}

void check(sgpc_status status, const Decoder& decoder) {
  if (status != SGPC_OK) throw Failure(status, sgpc_decoder_message(decoder.get()));
}

Decoded::Decoded(const Decoder& decoder, size_t frame) {
  const sgpc_frame* info;
  check(sgpc_inspect(decoder.get(), frame, &info), decoder);
  cloud = info->cloud;
  const size_t size = sgpc_size_of(cloud.x.type);
  points.resize(3 * size * cloud.count);
  size_t offset = 0;
  for (sgpc_field* axis : {&cloud.x, &cloud.y, &cloud.z}) {
    axis->data = cloud.count ? points.data() + offset : nullptr;
    axis->stride = ptrdiff_t(3 * size);
    offset += size;
  }
  labels.resize(sgpc_size_of(cloud.labels.type) * cloud.count);
  if (cloud.labels.type != SGPC_NONE) cloud.labels.data = labels.data();
  fields.assign(cloud.attributes, cloud.attributes + cloud.attribute_count);
  for (sgpc_field& field : fields) {
    field.data = attributes.emplace_back(sgpc_size_of(field.type) * field.width * cloud.count, '\0').data();
  }
  cloud.attributes = fields.data();
  std::vector<int32_t> ids(cloud.count);
  check(sgpc_decode(decoder.get(), frame, SGPC_ALL_CHUNKS, &cloud, ids.data(), 2), decoder);
  node_ids.assign(reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(int32_t));
}

std::string encode(const sgpc_cloud& cloud, const sgpc_options& options) {
  const std::unique_ptr<sgpc_encoder, decltype(&sgpc_encoder_destroy)> encoder(sgpc_encoder_create(),
                                                                               sgpc_encoder_destroy);
  const void* file;
  size_t size;
  const sgpc_status status = sgpc_encode(encoder.get(), &cloud, &options, &file, &size);
  if (status != SGPC_OK) throw Failure(status, sgpc_encoder_message(encoder.get()));
  return {static_cast<const char*>(file), size};
}

bool lacks_vector_target() {
  float value = 1;
  sgpc_cloud cloud = {};
  cloud.count = 1;
  cloud.x = cloud.y = cloud.z = {nullptr, SGPC_FLOAT32, &value, 0, 0, 0};
  try {
    encode(cloud, sgpc_default_options());
    return false;
  } catch (const Failure& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return std::string(failure.what()).find("SGPC_VECTOR") == 0;
  }
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::streamsize(bytes.size()));
  return bytes;
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".sgpc") paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string digest(const std::string& bytes) {
  const auto hash = sgpc::sha256(bytes);
  char text[25];
  for (int i = 0; i < 12; ++i) std::snprintf(text + 2 * i, 3, "%02x", hash[i]);
  return text;
}

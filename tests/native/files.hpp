// Whole files through the C API, for the test programs.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "sgpc/sgpc.h"

constexpr int kSkipped = 77;  // The exit status that tells ctest so.

struct Failure : std::runtime_error {
  Failure(sgpc_status status, const std::string& message) : std::runtime_error(message), status(status) {}
  sgpc_status status;
};

using Decoder = std::unique_ptr<sgpc_decoder, decltype(&sgpc_decoder_destroy)>;
Decoder make_decoder();
void check(sgpc_status status, const Decoder& decoder);

// A frame with all its fields. It points into the decoder, until that inspects another.
struct Decoded {
  Decoded(const Decoder& decoder, size_t frame);
  Decoded(const Decoded&) = delete;

  sgpc_cloud cloud;
  std::string points, labels, node_ids;
  std::vector<sgpc_field> fields;
  std::deque<std::string> attributes;
};

std::string encode(const sgpc_cloud& cloud, const sgpc_options& options);

// Prints why, if SGPC_VECTOR names a target that this processor lacks.
bool lacks_vector_target();

std::string read_file(const std::filesystem::path& path);
// The .sgpc files in a folder and below it, sorted.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);
// The first 24 digits of the SHA-256.
std::string digest(const std::string& bytes);

// Decodes the golden files through the C API, and compares each field with the digest beside the file.

#include <cstdio>

#include "files.hpp"
#include "models/json.hpp"

namespace {

#ifdef SGPC_HAS_ZSTD
constexpr bool kHasEveryModel = SGPC_NONCOMMERCIAL;
#else
constexpr bool kHasEveryModel = false;
#endif

void require(bool condition, const std::string& what_is_wrong) {
  if (!condition) throw std::runtime_error(what_is_wrong);
}

// An entry reads like "float32 (2566, 3) DIGEST".
void compare(const sgpc::Json& frame, const std::string& key, const std::string& bytes) {
  const std::string& entry = frame.at(key).text;
  require(entry.substr(entry.rfind(' ') + 1) == digest(bytes), key + " differ");
}

void compare_frame(const Decoder& decoder, size_t index, const sgpc::Json& frame) {
  const Decoded decoded(decoder, index);
  compare(frame, "points", decoded.points);
  if (frame.find("labels")) compare(frame, "labels", decoded.labels);
  if (frame.find("node_ids")) compare(frame, "node_ids", decoded.node_ids);
  size_t attribute = 0;
  for (const sgpc::Json& item : frame.items) {
    if (item.key.find("attribute ") == 0) compare(frame, item.key, decoded.attributes.at(attribute++));
  }
  require(attribute == decoded.attributes.size(), "it has too many attributes");

  const sgpc_node* nodes;
  size_t count;
  check(sgpc_read_graph(decoder.get(), index, &nodes, &count), decoder);
  std::vector<int64_t> edges;
  for (size_t i = 0; i < count; ++i) edges.insert(edges.end(), {nodes[i].parent, nodes[i].id});
  if (frame.find("edges")) compare(frame, "edges", {reinterpret_cast<const char*>(edges.data()), 8 * edges.size()});
}

// False if the file is rightly refused: it is `latent`, or needs a model that this build cannot have.
bool compare_file(std::filesystem::path path) {
  const std::string file = read_file(path);
  const bool is_unfinished = path.stem().string().find("unfinished") != std::string::npos;
  const sgpc::Json frames = sgpc::parse_json(read_file(path.replace_extension(".json")));
  const Decoder decoder = make_decoder();
  size_t count;
  const sgpc_status status = sgpc_open(decoder.get(), file.data(), file.size(), &count);
  require(status == (is_unfinished ? SGPC_ERROR_CUT_OFF : SGPC_OK) && count == frames.items.size(), "it does not open");
  try {
    for (size_t index = 0; index < count; ++index) compare_frame(decoder, index, frames.items[index]);
    return true;
  } catch (const Failure& failure) {
    if (failure.status == SGPC_ERROR_FORMAT && frames.items[0].at("method").text == "latent") return false;
    const bool may_lack_model = !kHasEveryModel && (!SGPC_NONCOMMERCIAL || path.stem() == "own-model");
    if (failure.status == SGPC_ERROR_MODEL && may_lack_model && path.parent_path().filename() == "version-1")
      return false;
    throw;
  }
}

void require_refusal(const std::filesystem::path& path) {
  const std::string file = read_file(path);
  const Decoder decoder = make_decoder();
  try {
    size_t count;
    check(sgpc_open(decoder.get(), file.data(), file.size(), &count), decoder);
    for (size_t index = 0; index < count; ++index) Decoded(decoder, index);
  } catch (const Failure& failure) {
    if (failure.status != SGPC_ERROR_INTERNAL && failure.status != SGPC_ERROR_ARGUMENT) return;
    throw;
  }
  require(false, "it is accepted");
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return std::fputs("usage: golden FOLDER\n", stderr) != 0;
  if (lacks_vector_target()) return kSkipped;
  int decoded = 0;
  int failed = 0;
  for (const std::filesystem::path& path : files_in(arguments[1])) {
    if (path.parent_path().filename() == "archive") continue;  // Python checks those against their originals.
    try {
      if (path.parent_path().filename() == "invalid") {
        require_refusal(path);
      } else if (compare_file(path)) {
        ++decoded;
      } else {
        std::printf("%s needs Python or a model, and is refused\n", path.filename().string().c_str());
      }
    } catch (const std::exception& error) {
      std::printf("FAILED %s: %s\n", path.string().c_str(), error.what());
      ++failed;
    }
  }
  std::printf("%d files decode to their digests, and %d fail\n", decoded, failed);
  return failed > 0 || decoded == 0;
}

#include "api/file.hpp"

#include "container/limits.hpp"

namespace sgpc::api {

void File::open(std::string_view bytes) {
  bytes_ = bytes;
  catalogue_ = {};
  frame_.reset();
  try {
    walk();
  } catch (const CutOff&) {
    throw;
  } catch (...) {
    catalogue_ = {};
    throw;
  }
}

void File::walk() {
  check_file_header(bytes_.substr(0, kFileHeader.size()));
  ChainCheck chain;
  for (size_t offset = kFileHeader.size(); offset < bytes_.size();) {
    const Entry entry = entry_at(bytes_.substr(offset), offset, bytes_.size());
    chain.add(entry, bytes_.substr(offset, entry.size));
    catalogue_.add(entry);
    offset += entry.size;
  }
  chain.finish();
  catalogue_.finish();
}

const Frame& File::frame(size_t index) {
  require(index < frame_count(),
          "no frame " + std::to_string(index) + ": the file has " + std::to_string(frame_count()));
  if (frame_ && frame_->index == index) return *frame_;
  FrameEntries entries = catalogue_.frame(index);
  FrameHeader header = read_header(entries.header.summary, body(entries.header));
  std::vector<uint64_t> counts;
  for (const ChunkEntry& chunk : entries.chunks) counts.push_back(chunk.summary.count);
  check_frame(header, counts, entries.chunks[0].base.has_value());
  return frame_.emplace(Frame{index, std::move(entries), std::move(header)});
}

const std::vector<graph::Graph>& File::graphs(size_t index) {
  const std::vector<Entry>& entries = frame(index).entries.graphs;
  std::vector<graph::Graph>& graphs = frame_->graphs;
  while (graphs.size() < entries.size()) graphs.push_back(graph::load(body(entries[graphs.size()])));
  return graphs;
}

std::string_view File::body(const Entry& entry) const {
  return bytes_.substr(entry.offset + entry.size - sizeof(uint32_t) - entry.body_size, entry.body_size);
}

Models File::models(const FrameHeader& header) {
  Models models;
  models.find_bundled = [this](const ModelId& id, const char* kind) -> const Model& { return find_model(id, kind); };
  if (header.model && header.method != Method::latent) {
    load_model_inside(*header.model);
    models.of_frame = &find_model(*header.model, model_kind(header));
  }
  return models;
}

const Model& File::find_model(const ModelId& id, const char* kind) const {
  const Model* found = model_inside_ && model_inside_->model().id == id ? &model_inside_->model() : find_built_in(id);
  for (const OwnedModel& given : given_models_) {
    if (given.model().id == id) found = &given.model();
  }
  if (found && found->kind == kind) return *found;
  throw Error(Fault::model, std::string("the file needs the ") + kind + " model " + to_hex(id) +
                                "; pass its weights to sgpc_decoder_add_model");
}

void File::load_model_inside(const ModelId& id) {
  const auto found = catalogue_.models().find(std::string(id.begin(), id.end()));
  if (found == catalogue_.models().end() || (model_inside_ && model_inside_->model().id == id)) return;
  Packed packed = read_model_record(body(found->second));
  if (packed.is_compressed) {
    if (!decompress_) {
      throw Error(Fault::model, "the model inside the file is compressed; call sgpc_decoder_set_zstd first");
    }
    std::string file(kMostModelBytes, '\0');
    const size_t size = decompress_(file.data(), file.size(), packed.bytes.data(), packed.bytes.size());
    expect(size <= file.size(), "the file is damaged: the model does not unpack");
    packed.bytes = file.substr(0, size);
  }
  check_limit(packed.bytes.size(), kMostModelBytes, "bytes of the model");
  model_inside_.emplace(packed.bytes);
}

}  // namespace sgpc::api

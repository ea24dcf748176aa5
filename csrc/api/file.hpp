// A file in memory, as the C API's decoder holds it.
#pragma once

#include <deque>
#include <optional>

#include "api/common.hpp"
#include "container/catalogue.hpp"
#include "frames/decoder.hpp"
#include "graph/scene_graph.hpp"

namespace sgpc::api {

struct Frame {
  size_t index;
  FrameEntries entries;
  FrameHeader header;
  std::vector<graph::Graph> graphs = {};  // Once they are asked for.
};

class File {
 public:
  // Checks every record. After a `CutOff`, the whole frames before the cut are there. After any other error none is.
  void open(std::string_view bytes);

  size_t frame_count() const { return catalogue_.size(); }
  const Frame& frame(size_t index);  // It lasts until another is asked for.
  const std::vector<graph::Graph>& graphs(size_t index);
  std::string_view body(const Entry& entry) const;

  Models models(const FrameHeader& header);
  void add_model(std::string_view file) { given_models_.emplace_back(file); }
  void set_zstd(sgpc_decompress decompress) { decompress_ = decompress; }

 private:
  void walk();
  const Model& find_model(const ModelId& id, const char* kind) const;
  void load_model_inside(const ModelId& id);

  std::string_view bytes_;
  Catalogue catalogue_;
  std::optional<Frame> frame_;
  std::deque<OwnedModel> given_models_;
  std::optional<OwnedModel> model_inside_;  // The last that a frame needed.
  sgpc_decompress decompress_ = nullptr;
};

// What `sgpc_inspect` returns, with the memory that it points to.
class Description {
 public:
  explicit Description(const Frame& frame);
  Description(const Description&) = delete;

  const sgpc_frame& frame() const { return described_; }

 private:
  void describe_fields();

  FrameHeader header_;
  FrameEntries entries_;
  std::vector<sgpc_field> attributes_;
  std::vector<sgpc_class> classes_;
  std::vector<sgpc_chunk> chunks_;
  std::array<double, 6> grid_ = {};
  int64_t stamp_ = 0;
  sgpc_frame described_ = {};
};

std::vector<sgpc_node> describe_nodes(const std::vector<graph::Graph>& graphs);

}  // namespace sgpc::api

// The PDAL stage readers.sgpc. It decodes a chunk at a time, so it streams in little memory.

#include <sgpc/sgpc.h>
#include <zstd.h>

#include <cmath>
#include <memory>
#include <optional>
#include <pdal/PluginHelper.hpp>
#include <pdal/Reader.hpp>
#include <pdal/Streamable.hpp>
#include <pdal/util/FileUtils.hpp>
#include <pdal/util/ProgramArgs.hpp>

#include "columns.hpp"

namespace pdal {

class PDAL_EXPORT SgpcReader : public Reader, public Streamable {
 public:
  ~SgpcReader() override {
    if (file_.addr()) FileUtils::unmapFile(file_);
  }

  std::string getName() const override;

 private:
  void addArgs(ProgramArgs& args) override {
    args.add("bounds", "Read only the points in this box, in the file's own coordinates", bounds_);
    frame_argument_ = &args.add("frame", "The frame of a recording, from 0", frame_index_, size_t(0));
    args.add("model", "The weights file of a model that is not inside the file", model_path_);
  }

  void initialize(PointTableRef table) override {
    open();
    check(sgpc_inspect(decoder_.get(), frame_index_, &frame_));
    if (frame_->method == SGPC_LATENT) throwError("only the Python package decodes the latent method");
    origin_ = sgpc_pdal::read_origin(*frame_, table);
    setSpatialReference(m_metadata, origin_.crs);
    m_metadata.add("count", frame_->cloud.count);
    m_metadata.add("tolerance", frame_->tolerance);

    box_ = bounds_.is3d() ? bounds_.to3d() : BOX3D(-INFINITY, -INFINITY, -INFINITY, INFINITY, INFINITY, INFINITY);
    if (bounds_.is2d()) {
      const BOX2D plan = bounds_.to2d();
      box_ = BOX3D(plan.minx, plan.miny, -INFINITY, plan.maxx, plan.maxy, INFINITY);
    }
  }

  void open() {
    if (!file_.addr()) file_ = FileUtils::mapFile(m_filename);
    if (!file_.addr()) throwError("cannot read " + m_filename + ": " + file_.what());
    sgpc_decoder_set_zstd(decoder_.get(), ZSTD_decompress);
    if (!model_path_.empty()) {
      const std::string weights = FileUtils::readFileIntoString(model_path_);
      check(sgpc_decoder_add_model(decoder_.get(), weights.data(), weights.size()));
    }
    size_t frames = 0;
    const sgpc_status status = sgpc_open(decoder_.get(), file_.addr(), FileUtils::fileSize(m_filename), &frames);
    // A frame that is asked for by its number may come from a recording that was not closed.
    if (status != SGPC_ERROR_CUT_OFF || !frame_argument_->set()) check(status);
    if (frames > 1 && !frame_argument_->set()) {
      throwError(m_filename + " is a recording of " + std::to_string(frames) +
                 " frames; choose one with the option frame");
    }
  }

  void addDimensions(PointLayoutPtr layout) override { columns_.emplace(frame_->cloud, origin_, *layout); }

  QuickInfo inspect() override {
    PointTable table;
    initialize(table);
    addDimensions(table.layout());
    QuickInfo info;
    for (const Dimension::Id id : table.layout()->dims()) info.m_dimNames.push_back(table.layout()->dimName(id));
    for (size_t i = 0; i < frame_->chunk_count; ++i) {
      if (const std::optional<BOX3D> stored = stored_bounds(i)) {
        info.m_bounds.grow(*stored);
        continue;
      }
      for (decode(i); row_ < row_count_; ++row_) {
        const auto [x, y, z] = columns_->position(row_);
        if (is_point(x, y, z)) info.m_bounds.grow(x, y, z);
      }
    }
    info.m_pointCount = frame_->cloud.count;
    info.m_srs = getSpatialReference();
    info.m_valid = true;
    return info;
  }

  void ready(PointTableRef) override { next_chunk_ = row_ = row_count_ = points_read_ = 0; }

  point_count_t read(PointViewPtr view, point_count_t most) override {
    point_count_t count = 0;
    for (PointRef point(*view, view->size()); count < most && processOne(point); point.setPointId(view->size())) {
      if (m_cb) m_cb(*view, view->size() - 1);
      ++count;
    }
    return count;
  }

  bool processOne(PointRef& point) override {
    while (points_read_ < m_count && (row_ < row_count_ || decode_next_chunk())) {
      const auto [x, y, z] = columns_->position(row_++);
      if (!is_point(x, y, z) || !box_.contains(x, y, z)) continue;
      columns_->fill(point, row_ - 1);
      ++points_read_;
      return true;
    }
    return false;
  }

  // PDAL has no missed shots.
  bool is_point(double x, double y, double z) const {
    const bool is_origin = x == 0 && y == 0 && z == 0;
    return std::isfinite(x) && std::isfinite(y) && std::isfinite(z) && !(is_origin && frame_->zeros_are_missed);
  }

  std::optional<BOX3D> stored_bounds(size_t chunk) const {
    const double* bounds = frame_->chunks[chunk].bounds;
    if (!bounds) return std::nullopt;
    return BOX3D(bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]);
  }

  bool decode_next_chunk() {
    while (next_chunk_ < frame_->chunk_count) {
      const size_t chunk = next_chunk_++;
      if (frame_->chunks[chunk].count == 0 || !box_.overlaps(stored_bounds(chunk).value_or(box_))) continue;
      decode(chunk);
      return true;
    }
    return false;
  }

  void decode(size_t chunk) {
    row_ = 0;
    row_count_ = frame_->chunks[chunk].count;
    check(sgpc_decode(decoder_.get(), frame_index_, chunk, &columns_->room_for(row_count_), nullptr, 1));
  }

  void check(sgpc_status status) const {
    if (status != SGPC_OK) throwError(m_filename + ": " + sgpc_decoder_message(decoder_.get()));
  }

  Bounds bounds_;
  size_t frame_index_ = 0;
  Arg* frame_argument_ = nullptr;
  std::string model_path_;

  FileUtils::MapContext file_;
  std::unique_ptr<sgpc_decoder, void (*)(sgpc_decoder*)> decoder_{sgpc_decoder_create(), sgpc_decoder_destroy};
  const sgpc_frame* frame_ = nullptr;
  sgpc_pdal::Origin origin_;
  std::optional<sgpc_pdal::Columns> columns_;
  BOX3D box_;
  size_t next_chunk_ = 0, row_ = 0, row_count_ = 0;
  point_count_t points_read_ = 0;
};

static const StaticPluginInfo kInfo("readers.sgpc", "Reads the point clouds of sgpc", "", {"sgpc"});

// PDAL loads a plugin only when it is named. One that is preloaded registers itself, and with that its suffix.
CREATE_SHARED_STAGE(SgpcReader, kInfo)
CREATE_STATIC_STAGE(SgpcReader, kInfo)

std::string SgpcReader::getName() const { return kInfo.name; }

}  // namespace pdal

// Most cells are calm: all their neighbours are alike and nothing jumps. Vectors find those, and only the distances
// between the calm cells that change are stored. The others are coded one by one.
#include "fields/categories.hpp"
#include "entropy/amounts.hpp"
#include "entropy/vector.hpp"
#include "fields/rare.hpp"

#include "fields/category_model.hpp"

namespace sgpc {
namespace {

constexpr int kCalmRun = 6;   // Steps since a lane's category changed.
constexpr int kCalmJump = 3;  // Classes of jump that count as none.
constexpr int kFastCalmJump = 5;

// A steady cell is like a calm one but for a jump, so it takes one bit. A busy one takes the whole model.
enum State : int32_t { kHole, kCalm, kSteady, kBusy };

// One number a lane, for the step that is being coded.
struct Lanes {
  explicit Lanes(size_t pitch)
      : states(pitch), ups(pitch), sides(pitch), contexts(pitch), runs(pitch), befores(pitch) {}

  Plane states, ups, sides;
  Plane contexts;  // The pattern, jumps, context and rise of `Neighbourhood`, a byte each.
  Plane runs;      // Steps since the category changed.
  Plane befores;   // The category before that.
};

class CategoryWalk {
 public:
  CategoryWalk(Plane& categories, int alphabet, const Raster& raster, const CategoryContext& context)
      : wanted_(categories),
        values_(raster.size()),
        raster_(raster),
        context_(context),
        lanes_(raster.pitch),
        model_(alphabet, context.is_fast),
        last_depths_(16 * raster.lanes),
        has_up_(raster.pitch) {
    for (int lane = 0; lane < raster.pitch; ++lane) has_up_[lane] = raster.rings && lane % raster.rings == 0 ? 0 : -1;
  }

  // The events are the calm cells that change.
  template <class Coder, class Events>
  Plane run(Coder& coder, Events& changes) {
    int lanes[kMostLanes + 1];
    for (int step = 0; step < raster_.steps; ++step) {
      const int32_t first = raster_.cell(step, 0);
      const StepSummary summary = prepare_step<Coder::kEncoding>(first);
      const bool is_quiet = changes.pass(summary.calm_count, summary.has_event);
      if (is_quiet && !summary.has_busy) continue;
      int count = 0;  // Of the lanes that need coding.
      for (int lane = 0; lane < raster_.lanes; ++lane) {
        lanes[count] = lane;
        count += lanes_.states[lane] > (is_quiet ? kCalm : kHole);
      }
      for (int index = 0; index < count; ++index) code_cell(coder, changes, first + lanes[index], lanes[index]);
    }
    fill_holes(values_, raster_);
    return std::move(values_);
  }

 private:
  struct StepSummary {
    int calm_count;
    bool has_busy;
    bool has_event;  // Only an encoder knows whether a calm cell changes.
  };

  // As the scalar one.
  SGPC_INLINE static Ints jump_class(Ints depth, Ints other) {
    return clamp((to_log(abs(to_floats(minus(depth, other))) + 1.f) >> kLogBits) - 1, 0, 7);
  }

  // Fills the lanes for a step, and gives each cell its left neighbour's category for now.
  template <bool kEncoding>
  SGPC_INLINE StepSummary prepare_step(int32_t first) {
    const int pitch = raster_.pitch;
    const bool is_linked = !raster_.up.empty();
    const int to_up = raster_.rings ? raster_.to_ring_above() : -2 * pitch;
    const int to_side = to_up + (raster_.rings ? pitch : -pitch);
    Ints calm_counts{};
    Ints any_busy{};
    Ints any_event{};
    for (int lane = 0; lane < pitch; lane += kWidth) {
      const int32_t cell = first + lane;
      const Ints up_cells = is_linked ? load(&raster_.up[cell]) : Ints{};
      const auto up_of = [&](const Plane& plane) {
        return is_linked ? gather(plane.data(), up_cells) : load(&plane[cell + to_up]);
      };
      const Ints left = load(&values_[cell - pitch]);
      const Ints has_up = load(&has_up_[lane]);
      const auto above = [&](int offset) { return has_up ? load(&values_[cell + offset]) : left; };
      const Ints up = is_linked ? up_of(values_) : above(to_up);
      const Ints side = is_linked ? gather(values_.data(), load(&raster_.side[cell])) : above(to_side);
      const Ints up_left = is_linked ? load(&lanes_.ups[lane]) : above(to_up - pitch);
      const Ints far = raster_.rings ? above(to_up + 2 * pitch) : load(&lanes_.sides[lane]);
      // Bits 0 to 6 say which neighbours differ, and bit 7 whether the cell before is a hole.
      const Ints pattern = ((up != left) & 1) | ((side != left) & 2) | ((side != up) & 4) | ((up_left != left) & 8) |
                           ((up_left != up) & 16) | ((far != left) & 32) |
                           ((load(&values_[cell - 2 * pitch]) != left) & 64) |
                           (load(&raster_.rows[cell - pitch]) >> 31 & 128);
      Ints jumps{};
      Ints rise{};
      Ints context_id{};
      Ints has_same_context = ints(-1);
      if (context_.depths) {
        const Plane& depths = *context_.depths;
        const Ints depth = load(&depths[cell]);
        rise = (depth > load(&depths[cell - pitch])) & 1;
        jumps = jump_class(depth, load(&depths[cell - pitch])) | jump_class(depth, up_of(depths)) << 3;
      }
      if (context_.context_ids) {
        context_id = load(&(*context_.context_ids)[cell]) & 15;
        has_same_context = ((context_id ^ load(&(*context_.context_ids)[cell - pitch])) & 1) == 0;
      }
      if (context_.peers) {
        const Plane& peers = *context_.peers;
        const Ints peer = load(&peers[cell]);
        context_id |= ((peer != load(&peers[cell - pitch])) & 16) | ((peer != up_of(peers)) & 32);
      }
      const Ints is_row = load(&raster_.rows[cell]) >= 0;
      const Ints run = load(&lanes_.runs[lane]) - is_row;
      const Ints is_inside =
          context_.is_fast ? ((pattern & 3) == 0) & (run > 1) : ((pattern & 127) == 0) & (run > kCalmRun);
      const Ints is_steady = is_row & is_inside & ((context_id & 16) == 0);
      const Ints is_calm =
          is_steady & has_same_context & ((jumps & 7) < (context_.is_fast ? kFastCalmJump : kCalmJump));
      store(&values_[cell], left);
      // Masks are -1, so each takes the state down by one.
      store(&lanes_.states[lane], (is_row & int32_t{kBusy}) + is_steady + is_calm);
      store(&lanes_.ups[lane], up);
      store(&lanes_.sides[lane], side);
      store(&lanes_.contexts[lane], pattern | jumps << 8 | context_id << 16 | rise << 24);
      store(&lanes_.runs[lane], run);
      calm_counts -= is_calm;
      any_busy |= is_row & ~is_calm;
      if constexpr (kEncoding) any_event |= is_calm & (load(&wanted_[cell]) != left);
    }
    int calm_count = 0;
    for (int lane = 0; lane < kWidth; ++lane) calm_count += calm_counts[lane];
    return {calm_count, any(any_busy), any(any_event)};
  }

  template <class Coder, class Events>
  SGPC_INLINE void code_cell(Coder& coder, Events& changes, int32_t cell, int lane) {
    const int wanted = Coder::kEncoding ? wanted_[cell] : 0;
    const int state = lanes_.states[lane];
    Neighbourhood around;
    around.left = values_[cell];
    if (state == kCalm && !changes.code(wanted != around.left)) return;
    const int32_t packed = lanes_.contexts[lane];
    around.jumps = packed >> 8 & 63;
    around.context = packed >> 16 & 63;
    around.rise = packed >> 24;
    UsualBitModel& stays =
        stays_[around.left & 15][around.jumps >> 1 & 3][around.jumps >> 4][around.rise][around.context & 1];
    if (state == kSteady && stays.code(coder, wanted == around.left)) return;

    int32_t* const last_depths = &last_depths_[16 * lane];
    around.pattern = packed & 255;
    around.up = lanes_.ups[lane];
    around.side = lanes_.sides[lane];
    around.run = std::min(bit_length(lanes_.runs[lane]), 15);
    around.depth = context_.depths ? (*context_.depths)[cell] : 0;
    around.last_depths = last_depths;
    around.before = lanes_.befores[lane];
    values_[cell] = model_.code(coder, wanted, around, state != kBusy);
    if (values_[cell] == around.left) return;
    lanes_.runs[lane] = 0;
    lanes_.befores[lane] = around.left;
    last_depths[around.left & 15] = context_.depths ? (*context_.depths)[cell - raster_.pitch] : 0;
  }

  const Plane& wanted_;
  Plane values_;  // As far as they are coded.
  const Raster& raster_;
  const CategoryContext& context_;
  Lanes lanes_;
  CategoryModel model_;
  UsualBitModel stays_[16][4][4][2][2];  // By the category, the two jumps, the rise and the context id.
  Plane last_depths_;
  Plane has_up_;  // A mask of the lanes that are not a top ring.
};

}  // namespace

template <>
void walk_categories<kTarget>(Stream& stream, Plane& categories, int alphabet, const Raster& raster,
                              const CategoryContext& context) {
  CategoryWalk walk(categories, alphabet, raster, context);
  code_with_rare_events(stream, raster.row_count(),
                        [&](auto& coder, auto& changes) { categories = walk.run(coder, changes); });
}

}  // namespace sgpc

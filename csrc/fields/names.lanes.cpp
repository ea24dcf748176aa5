// Most cells are calm: all their neighbours are alike and nothing jumps. Vectors find those, and only the distances
// between the calm cells that change are stored. The others are coded one by one.
#include "fields/names.hpp"
#include "entropy/amounts.hpp"
#include "entropy/vector.hpp"
#include "fields/rare.hpp"

#include "fields/name_model.hpp"

namespace sgpc {
namespace {

constexpr int kCalmRun = 6;   // Steps since a lane's name changed.
constexpr int kCalmJump = 3;  // Classes of jump that count as none.
constexpr int kFastCalmJump = 5;
enum State : int32_t { kHole, kCalm, kSteady, kBusy };  // A steady cell is like a calm one but for a jump.

// One number a lane, for the step that is being coded.
struct Lanes {
  explicit Lanes(size_t pitch)
      : states(pitch), ups(pitch), sides(pitch), contexts(pitch), runs(pitch), befores(pitch) {}

  Plane states, ups, sides;
  Plane contexts;  // The pattern, jumps, kind and rise of `NameSite`, a byte each.
  Plane runs, befores;
};

class NameWalk {
 public:
  NameWalk(Plane& names, int alphabet, const Raster& raster, const NameContext& context)
      : wanted_(names),
        names_(raster.size()),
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
      const Outlook outlook = look_around<Coder::kEncoding>(first);
      const bool is_quiet = changes.pass(outlook.calm_count, outlook.has_surprise);
      if (is_quiet && !outlook.has_busy) continue;
      int count = 0;
      for (int lane = 0; lane < raster_.lanes; ++lane) {
        lanes[count] = lane;
        count += lanes_.states[lane] > (is_quiet ? kCalm : kHole);
      }
      for (int index = 0; index < count; ++index) code_cell(coder, changes, first + lanes[index], lanes[index]);
    }
    fill_holes(names_, raster_);
    return std::move(names_);
  }

 private:
  struct Outlook {
    int calm_count;
    bool has_busy;
    bool has_surprise;  // Only an encoder knows whether a calm cell changes.
  };

  // As the scalar one.
  SGPC_INLINE static Ints jump_class(Ints depth, Ints other) {
    return clamp((to_log(abs(to_floats(minus(depth, other))) + 1.f) >> kLogBits) - 1, 0, 7);
  }

  // Fills the lanes for a step, and gives each cell its left neighbour's name for now.
  template <bool kEncoding>
  SGPC_INLINE Outlook look_around(int32_t first) {
    const int pitch = raster_.pitch;
    const bool is_linked = !raster_.up.empty();
    const int to_up = raster_.rings ? -kRingLag * pitch - 1 : -2 * pitch;
    const int to_side = to_up + (raster_.rings ? pitch : -pitch);
    Ints calm_counts{};
    Ints any_busy{};
    Ints any_surprise{};
    for (int lane = 0; lane < pitch; lane += kWidth) {
      const int32_t cell = first + lane;
      const Ints up_cells = is_linked ? load(&raster_.up[cell]) : Ints{};
      const auto up_of = [&](const Plane& plane) {
        return is_linked ? gather(plane.data(), up_cells) : load(&plane[cell + to_up]);
      };
      const Ints left = load(&names_[cell - pitch]);
      const Ints has_up = load(&has_up_[lane]);
      const auto above = [&](int offset) { return has_up ? load(&names_[cell + offset]) : left; };
      const Ints up = is_linked ? up_of(names_) : above(to_up);
      const Ints side = is_linked ? gather(names_.data(), load(&raster_.side[cell])) : above(to_side);
      const Ints up_left = is_linked ? load(&lanes_.ups[lane]) : above(to_up - pitch);
      const Ints far = raster_.rings ? above(to_up + 2 * pitch) : load(&lanes_.sides[lane]);
      const Ints pattern = ((up != left) & 1) | ((side != left) & 2) | ((side != up) & 4) | ((up_left != left) & 8) |
                           ((up_left != up) & 16) | ((far != left) & 32) |
                           ((load(&names_[cell - 2 * pitch]) != left) & 64) |
                           (load(&raster_.rows[cell - pitch]) >> 31 & 128);
      Ints jumps{};
      Ints rise{};
      Ints kind{};
      Ints is_same_kind = ints(-1);
      if (context_.depths) {
        const Plane& depths = *context_.depths;
        const Ints depth = load(&depths[cell]);
        rise = (depth > load(&depths[cell - pitch])) & 1;
        jumps = jump_class(depth, load(&depths[cell - pitch])) | jump_class(depth, up_of(depths)) << 3;
      }
      if (context_.context_ids) {
        kind = load(&(*context_.context_ids)[cell]) & 15;
        is_same_kind = ((kind ^ load(&(*context_.context_ids)[cell - pitch])) & 1) == 0;
      }
      if (context_.peers) {
        const Plane& peers = *context_.peers;
        const Ints peer = load(&peers[cell]);
        kind |= ((peer != load(&peers[cell - pitch])) & 16) | ((peer != up_of(peers)) & 32);
      }
      const Ints is_row = load(&raster_.rows[cell]) >= 0;
      const Ints run = load(&lanes_.runs[lane]) - is_row;
      const Ints is_inside =
          context_.is_fast ? ((pattern & 3) == 0) & (run > 1) : ((pattern & 127) == 0) & (run > kCalmRun);
      const Ints is_steady = is_row & is_inside & ((kind & 16) == 0);
      const Ints is_calm = is_steady & is_same_kind & ((jumps & 7) < (context_.is_fast ? kFastCalmJump : kCalmJump));
      store(&names_[cell], left);
      store(&lanes_.states[lane], (is_row & int32_t{kBusy}) + is_steady + is_calm);
      store(&lanes_.ups[lane], up);
      store(&lanes_.sides[lane], side);
      store(&lanes_.contexts[lane], pattern | jumps << 8 | kind << 16 | rise << 24);
      store(&lanes_.runs[lane], run);
      calm_counts -= is_calm;
      any_busy |= is_row & ~is_calm;
      if constexpr (kEncoding) any_surprise |= is_calm & (load(&wanted_[cell]) != left);
    }
    int calm_count = 0;
    for (int lane = 0; lane < kWidth; ++lane) calm_count += calm_counts[lane];
    return {calm_count, any(any_busy), any(any_surprise)};
  }

  template <class Coder, class Events>
  SGPC_INLINE void code_cell(Coder& coder, Events& changes, int32_t cell, int lane) {
    const int wanted = Coder::kEncoding ? wanted_[cell] : 0;
    const int state = lanes_.states[lane];
    NameSite site;
    site.left = names_[cell];
    if (state == kCalm && !changes.code(wanted != site.left)) return;
    const int32_t context = lanes_.contexts[lane];
    site.jumps = context >> 8 & 63;
    site.kind = context >> 16 & 63;
    site.rise = context >> 24;
    UsualBitModel& stays = stays_[site.left & 15][site.jumps >> 1 & 3][site.jumps >> 4][site.rise][site.kind & 1];
    if (state == kSteady && stays.code(coder, wanted == site.left)) return;

    int32_t* const last_depths = &last_depths_[16 * lane];
    site.pattern = context & 255;
    site.up = lanes_.ups[lane];
    site.side = lanes_.sides[lane];
    site.run = std::min(bit_length(lanes_.runs[lane]), 15);
    site.depth = context_.depths ? (*context_.depths)[cell] : 0;
    site.last_depths = last_depths;
    site.before = lanes_.befores[lane];
    names_[cell] = model_.code(coder, wanted, site, state != kBusy);
    if (names_[cell] == site.left) return;
    lanes_.runs[lane] = 0;
    lanes_.befores[lane] = site.left;
    last_depths[site.left & 15] = context_.depths ? (*context_.depths)[cell - raster_.pitch] : 0;
  }

  const Plane& wanted_;
  Plane names_;  // As far as they are coded.
  const Raster& raster_;
  const NameContext& context_;
  Lanes lanes_;
  NameModel model_;
  UsualBitModel stays_[16][4][4][2][2];  // By the name, the two jumps, the rise and the kind.
  Plane last_depths_;
  Plane has_up_;  // A mask of the lanes that are not a top ring.
};

}  // namespace

template <>
void walk_names<kTarget>(Stream& stream, Plane& names, int alphabet, const Raster& raster, const NameContext& context) {
  NameWalk walk(names, alphabet, raster, context);
  code_with_rare_events(stream, raster.row_count(),
                        [&](auto& coder, auto& changes) { names = walk.run(coder, changes); });
}

}  // namespace sgpc

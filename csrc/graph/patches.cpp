#include "graph/patches.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <queue>

#include "util/parallel.hpp"

namespace sgpc::graph {
namespace {

constexpr int kBins = 16;  // Along each axis, over kBinReach deviations either way.
constexpr double kBinReach = 2;
constexpr size_t kSampleSize = 192;       // Most points that a cut is chosen from.
constexpr int kMaxDepth = 40;             // Later patches are halved, so that no input takes quadratic time.
constexpr double kMaxRangeSpread = 0.35;  // Of the logarithm. The warp bends a deeper patch too far to draw it.
constexpr float kNoise = 0.02f;           // Metres. No patch counts as thinner.
constexpr float kLengthShare = 0.02f;     // Of a patch's length, however thin it is.
constexpr float kScatterCost = 3;         // A metre. It parts a few points that lie far from each other.
constexpr double kGainShare = 0.1;        // Any cut gains this much, since it brings another vector.
constexpr size_t kPointsAThread = 16384;  // Fewer are not worth starting one.
constexpr size_t kTaskPoints = 12288;     // A larger patch is cut before threads share the work.
// Round by round, the leaves that are cut ahead, as a share of the cuts that the budget has left. Each leads to more.
constexpr double kSharesAhead[] = {0.25, 0.4};

// The count, the sums, and the sums of products of offsets from some origin.
template <class Real>
struct Sums {
  static Sums of(Real x, Real y, Real z) { return {{1, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z}}; }
  void add(const Sums& other, Real sign = 1) {
    for (size_t i = 0; i < 12; ++i) values[i] += sign * other.values[i];
  }
  Real count() const { return values[0]; }
  Real mean(size_t a) const { return values[1 + a] / count(); }
  Real covariance(size_t a, size_t b) const { return values[a == b ? 4 + a : 6 + a + b] / count() - mean(a) * mean(b); }
  Real values[12] = {};  // Padded to whole vectors.
};

// Within 0.3%, and several times faster than pow.
float sixth_root(float value) {
  const float square_root = std::sqrt(value);
  uint32_t bits;
  std::memcpy(&bits, &square_root, 4);
  bits = bits / 3 + 709'921'077;  // A third of the exponent, with its bias restored: a rough cube root.
  float root;
  std::memcpy(&root, &bits, 4);
  return (2 * root + square_root / (root * root)) / 3;  // One step of Newton's method.
}

// The count times the geometric mean of the three deviations. `scale` is metres a unit.
template <class Real>
float difficulty(const Sums<Real>& sums, float scale) {
  const float area = scale * scale;
  const auto entry = [&](size_t a, size_t b) { return area * float(sums.covariance(a, b)); };
  const auto variance = [&](size_t a) { return std::max(entry(a, a), 0.f) + kNoise * kNoise; };
  const float xx = variance(0);
  const float yy = variance(1);
  const float zz = variance(2);
  const float trace = xx + yy + zz;
  const double xy = entry(0, 1);
  const double xz = entry(0, 2);
  const double yz = entry(1, 2);
  const double volume = xx * (double(yy) * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
  return float(sums.count()) * (sixth_root(float(std::clamp(volume, 1e-12, 1e30))) + kLengthShare * std::sqrt(trace)) +
         kScatterCost * trace;
}

struct Piece {
  Patch patch;
  size_t begin, end;
  int depth;
  size_t axis = 0;  // The best cut.
  float at = 0;
  double worth = 0;                // Of that cut: the fall in difficulty for each byte.
  std::vector<Piece> halves = {};  // Once the cut is made.
};

class Cutter {
 public:
  Cutter(Point* points, size_t count, const CutOptions& options)
      : points_(points), spare_(new Point[count]), options_(options) {}

  Piece piece(double group, size_t begin, size_t end, int depth) const {
    const Point origin = points_[begin];
    const bool is_over_cap = end - begin > options_.caps[size_t(group)];
    const size_t stride = 1 + (end - begin) / kSampleSize;
    Sums<double> sums;
    for (size_t i = begin; i < end; i += is_over_cap ? stride : 1) {
      const Point& p = points_[i];
      sums.add(Sums<double>::of(p[0] - origin[0], p[1] - origin[1], p[2] - origin[2]));
    }
    Piece result{{group, sums.count(), 0, {}, {}}, begin, end, depth};
    Patch& patch = result.patch;
    for (size_t i = 0; i < 9; ++i) patch.covariance[i / 3][i % 3] = sums.covariance(i / 3, i % 3);
    for (size_t a = 0; a < 3; ++a) patch.mean[a] = origin[a] + sums.mean(a);
    const float scale = options_.is_polar ? float(std::cosh(patch.mean[1])) : 1;
    patch.difficulty = difficulty(sums, scale);
    const double gain = end - begin > 1 ? choose_cut(result, scale, stride) * patch.difficulty : 0;
    const bool must_split =
        is_over_cap || (options_.is_polar && patch.covariance[1][1] > kMaxRangeSpread * kMaxRangeSpread);
    // A network does better on many points than their spread suggests.
    result.worth = must_split ? INFINITY : gain / bytes(group, end - begin) / std::sqrt(std::sqrt(patch.count));
    return result;
  }

  // Threads may split different pieces at once.
  void split(Piece& whole) {
    if (!whole.halves.empty()) return;
    const size_t middle = divide(whole);
    whole.halves = {piece(whole.patch.group, whole.begin, middle, whole.depth + 1),
                    piece(whole.patch.group, middle, whole.end, whole.depth + 1)};
  }

  // Makes every cut under `whole` that is worth at least `least`, in pieces of more than `size` points.
  void split_while(Piece& whole, double least, size_t size = 0) {
    if (whole.worth < least || whole.end - whole.begin <= size) return;
    split(whole);
    for (Piece& half : whole.halves) split_while(half, least, size);
  }

  double bytes(const Piece& piece) const { return bytes(piece.patch.group, piece.end - piece.begin); }

 private:
  // Moves the points below the cut to the front, and gives the first of the others.
  size_t divide(const Piece& piece) {
    Point* spare = spare_.get() + piece.begin;
    size_t below = piece.begin;
    size_t above = 0;
    for (size_t i = piece.begin; i < piece.end; ++i) {
      const Point point = points_[i];
      const bool is_below = point[piece.axis] < piece.at;
      points_[below] = spare[above] = point;
      below += is_below;
      above += !is_below;
    }
    std::copy_n(spare, above, points_ + below);
    const bool is_useful = above > 0 && below > piece.begin && piece.depth < kMaxDepth;
    return is_useful ? below : (piece.begin + piece.end) / 2;
  }

  double bytes(double group, size_t count) const {
    return count <= options_.bare_points ? options_.bare_bytes
                                         : options_.box_bytes + options_.vector_bytes[size_t(group)];
  }

  // The plane across an axis that leaves the least difficulty. Gives the share that it takes away.
  double choose_cut(Piece& piece, float scale, size_t stride) const {
    float mean[3], bins_per_unit[3];
    for (size_t a = 0; a < 3; ++a) {
      mean[a] = float(piece.patch.mean[a]);
      bins_per_unit[a] = float(kBins / (2 * kBinReach * std::sqrt(std::max(piece.patch.covariance[a][a], 1e-12))));
    }
    Sums<float> bins[3][kBins], whole;
    for (size_t i = piece.begin; i < piece.end; i += stride) {
      const float offset[3] = {points_[i][0] - mean[0], points_[i][1] - mean[1], points_[i][2] - mean[2]};
      const auto sums = Sums<float>::of(offset[0], offset[1], offset[2]);
      for (size_t a = 0; a < 3; ++a) {
        bins[a][int(std::min(std::max(offset[a] * bins_per_unit[a] + kBins / 2, 0.f), kBins - 1.f))].add(sums);
      }
    }
    for (const auto& bin : bins[0]) whole.add(bin);
    const auto side = [&](const Sums<float>& sums) {
      const float farther = options_.is_polar ? sums.mean(1) : 0;
      return difficulty(sums, scale * (1 + farther + farther * farther / 2));
    };
    float least = INFINITY;
    for (size_t a = 0; a < 3; ++a) {
      Sums<float> below, above = whole;
      for (int bin = 0; bin < kBins; ++bin) {
        if (bins[a][bin].count() == 0) continue;
        below.add(bins[a][bin]);
        above.add(bins[a][bin], -1);
        if (above.count() == 0) break;
        if (const float left = side(below) + side(above); left < least) {
          least = left;
          piece.axis = a;
          piece.at = mean[a] + float(bin + 1 - kBins / 2) / bins_per_unit[a];
        }
      }
    }
    return least == INFINITY ? 0 : kGainShare + std::max(1.0 - least / side(whole), 0.0);
  }

  Point* points_;
  std::unique_ptr<Point[]> spare_;
  const CutOptions& options_;
};

void add_leaves(std::vector<Piece>& pieces, std::vector<Piece*>& leaves) {
  for (Piece& piece : pieces) {
    if (piece.halves.empty()) leaves.push_back(&piece);
    add_leaves(piece.halves, leaves);
  }
}

// Makes most of the cuts that best_cuts will take, on several threads: those that must be, then some of the best.
void split_ahead(Cutter& cutter, std::vector<Piece>& roots, const CutOptions& options, size_t count) {
  const int threads = int(std::min<size_t>(options.threads, 1 + count / kPointsAThread));
  std::vector<Piece*> leaves;
  const auto split_leaves = [&](double least, size_t size, int thread_count) {
    parallel_for(leaves.size(), 1, thread_count,
                 [&](size_t i, size_t) { cutter.split_while(*leaves[i], least, size); });
    leaves.clear();
    add_leaves(roots, leaves);
  };
  add_leaves(roots, leaves);
  split_leaves(INFINITY, kTaskPoints, 1);
  split_leaves(INFINITY, 0, threads);
  for (const double share : kSharesAhead) {
    double spent = 0;
    for (const Piece* leaf : leaves) spent += cutter.bytes(*leaf);
    const double affordable = (options.budget / spent - 1) * double(leaves.size());
    const auto rank = size_t(std::clamp(share * affordable, 0.0, double(leaves.size() / 2)));
    if (rank == 0) return;
    std::nth_element(leaves.begin(), leaves.begin() + rank, leaves.end(),
                     [](const Piece* a, const Piece* b) { return a->worth > b->worth; });
    if (leaves[rank]->worth > 0) split_leaves(leaves[rank]->worth, 0, threads);
  }
}

// Always takes the cut that is worth most, while the budget lasts.
std::vector<Patch> best_cuts(Cutter& cutter, std::vector<Piece>& roots, double budget) {
  std::vector<Piece*> pieces;
  std::priority_queue<std::pair<double, size_t>> queue;
  double spent = 0;
  const auto place = [&](size_t index, Piece& piece) {
    if (index == pieces.size()) pieces.emplace_back();
    pieces[index] = &piece;
    if (piece.worth > 0) queue.push({piece.worth, index});
  };
  for (Piece& root : roots) {
    place(pieces.size(), root);
    spent += cutter.bytes(root);
  }
  while (!queue.empty()) {
    const size_t index = queue.top().second;
    Piece& whole = *pieces[index];
    queue.pop();
    cutter.split(whole);
    spent += cutter.bytes(whole.halves[0]) + cutter.bytes(whole.halves[1]) - cutter.bytes(whole);
    if (spent > budget && whole.worth < INFINITY) break;
    place(index, whole.halves[0]);
    place(pieces.size(), whole.halves[1]);
  }

  std::sort(pieces.begin(), pieces.end(), [](const Piece* a, const Piece* b) { return a->begin < b->begin; });
  std::vector<Patch> patches;
  for (const Piece* piece : pieces) patches.push_back(piece->patch);
  return patches;
}

}  // namespace

std::vector<Patch> cut_patches(const Point* points, const int32_t* groups, size_t count, const CutOptions& options,
                               Point* sorted) {
  const size_t group_count = options.vector_bytes.size();
  std::vector<size_t> ends(group_count + 1);
  for (size_t i = 0; i < count; ++i) {
    if (size_t(groups[i]) < group_count) ++ends[groups[i] + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (size_t i = 0; i < count; ++i) {
    if (size_t(groups[i]) < group_count) sorted[ends[groups[i]]++] = points[i];
  }

  Cutter cutter(sorted, count, options);
  std::vector<Piece> roots;
  for (size_t group = 0; group < group_count; ++group) {
    const size_t begin = group ? ends[group - 1] : 0;
    if (begin < ends[group]) roots.push_back(cutter.piece(double(group), begin, ends[group], 0));
  }
  split_ahead(cutter, roots, options, count);
  return best_cuts(cutter, roots, options.budget);
}

}  // namespace sgpc::graph

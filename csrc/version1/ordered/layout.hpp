// Which track each row belongs to. A track is the shots of one laser; rows are coded track by track.
#pragma once

#include "version1/columns.hpp"

namespace sgpc::version1 {

// Rows in coding order.
struct Tracks {
  Rows starts;  // Where each track begins, and then the number of rows.
  Rows slots;   // Each row's firing, or its place in its run.

  static Tracks one(size_t count);
  size_t count() const { return slots.size(); }
};

struct Layout {
  enum class Kind {
    none,      // One track: the rows as they come.
    runs,      // Ring by ring.
    periodic,  // Firing by firing, all of one length.
    listed,    // Firings with shots left out.
  };

  Kind kind = Kind::none;
  Tracks tracks;
  Rows order;  // The cloud's rows in coding order. Empty under `none`, as is the next.
  Rows peers;  // The last row before with the same slot, or -1.

  // Whether rows with the same slot were shot at the same time.
  bool has_firings() const { return kind == Kind::periodic || kind == Kind::listed; }
};

Layout read_layout(Stream& stream, size_t count);

}  // namespace sgpc::version1

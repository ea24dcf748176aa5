// The encoder's choices for a walk along paths, and their syntax.
#pragma once

#include "methods/paths/aims.hpp"
#include "methods/paths/paths.hpp"
#include "methods/paths/walk.hpp"

namespace sgpc {

struct PathPlan {
  PathSettings settings;
  Turns turns;
};

// Chooses where the beams come from and how they take turns.
PathPlan plan_paths(const Lattice& lattice, const PathContext& context, bool is_fast);

// Chooses the rest of the settings. `lags` may be empty.
void measure_paths(const Lattice& lattice, const Array<int32_t>& lags, PathSettings& settings);

void code_settings(Stream& stream, PathSettings& settings);

}  // namespace sgpc

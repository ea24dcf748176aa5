// The encoder's choices for a walk along paths, and their syntax.
#pragma once

#include "methods/paths/directions.hpp"
#include "methods/paths/origin.hpp"
#include "methods/paths/paths.hpp"
#include "methods/paths/walk.hpp"

namespace sgpc {

struct PathPlan {
  Origin origin = {};
  PathSettings settings;
  BeamTracks tracks;
};

// Chooses where the beams come from and how they take turns. It moves the lattice, so that they come from 0.
PathPlan plan_paths(LatticePoints& lattice, const PathContext& context, bool is_fast);

// Chooses the rest of the settings. `lags` may be empty.
void measure_paths(const LatticePoints& lattice, const Array<int32_t>& lags, PathSettings& settings);

// All but the turns.
void code_plan(Stream& stream, PathPlan& plan);

}  // namespace sgpc

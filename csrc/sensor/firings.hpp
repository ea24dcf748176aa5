// Which firing each shot belongs to, and where the rotor stood at each.
#pragma once

#include "sensor/sensor.hpp"
#include "sensor/view.hpp"

namespace sgpc {

constexpr float kMostTurns = 1.25f;  // That a ring spans, where rows come ring by ring.

// What is known of a sensor's shots on the way to their firings.
struct Measurements {
  Shots shots;  // Of each entry. A missed shot has range 0.
  float near = 0;
  float noise = 0;       // How far to the side of its true direction a point usually is, in metres.
  float most_error = 0;  // And how far it may be.
  Angle step = 0;        // The commonest azimuth between a laser's shots.
};

// For rows in the order of time. Fills the tracks' firings, in no order yet, and starts `sequence` where firings start.
void find_firings_by_order(const Measurements& measured, const Lasers& lasers, Sensor& sensor);

// For rows that come ring by ring with their missed shots left out. Rings have the rotor's jitter in common, and are
// matched by it. `times` are the entries' azimuths in turns, not wrapped.
void find_firings_by_azimuth(const Measurements& measured, const Array<float>& times, Tracks& tracks);

// The same at a coarse tolerance, which is in metres. The rotor turns evenly, and a ring skips firings only where its
// shots would otherwise fall too far behind. Fills all that `fit_rotor` does. False if the image is too sparse.
bool find_even_firings(const Measurements& measured, const Array<float>& times, float tolerance, Sensor& sensor);

// Puts each ring in the order of its firings. False if the tracks would make too sparse an image.
bool sort_by_firing(Tracks& tracks, bool& has_moved);

// Fills the rotor, its step, and each laser's angles. Returns the share of shots that lie where they then should.
double fit_rotor(const Measurements& measured, Sensor& sensor);

// One ring's azimuths or elevations. A laser's offset from the origin turns near points' more than far ones'.
struct Parallax {
  size_t first, count;  // Entries.
  Angle* angles;        // Of all entries.
  Angle period;         // But for the offset, consecutive angles differ by a multiple of this, which may be 0,
  float jitter;         // give or take this many radians.
};

// In metres. `is_sure` is whether it can be told from 0.
template <Target>
float find_offset(const Measurements& measured, const Parallax& ring, bool& is_sure);

template <Target>
void remove_parallax(const Measurements& measured, const Parallax& ring, float offset);

// Adds up `count` rows of `width` costs, which start at `costs + starts[i]`. A cost is at most 15.
template <Target>
void sum_costs(const uint8_t* costs, const int32_t* starts, size_t count, size_t width, uint16_t* sums);

}  // namespace sgpc

// Listing a cloud's rows ring by ring.
#pragma once

#include "sensor/sensor.hpp"
#include "sensor/view.hpp"

namespace sgpc {

// Whether a row's laser is nearly always that of the row before.
bool comes_by_ring(const Lasers& lasers);

// Gives every row a laser, and fills the sensor's order, its sequence, and its tracks but for their firings.
void list_tracks(const View& view, Lasers& lasers, Sensor& sensor);

// If the rings are the rows of an image, missed shots included and with one return, makes its columns the firings.
bool number_columns(const Points& points, Tracks& tracks);

// For rows that come ring by ring: each entry's azimuth in turns from `calibration.midway`, which is set too. A ring
// that was cut elsewhere is started where the sweep began.
Array<float> time_by_azimuth(const View& view, Tracks& tracks, Calibration& calibration);

// Renumbers the rings from the top down.
void number_from_top(Sensor& sensor);

}  // namespace sgpc

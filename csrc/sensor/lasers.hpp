// Which laser shot each row.
#pragma once

#include "sensor/view.hpp"

namespace sgpc {

// From an attribute such as `ring`. Empty if there is none.
Lasers lasers_by_attribute(const Cloud& cloud, const Array<uint8_t>& valid);

// For rows that come ring by ring. Rings end where elevation steps by more than a laser's height explains.
// `width` is that of an organised cloud, or 0.
Lasers lasers_by_runs(const View& view, size_t width);

// For rows that gather in narrow bands of elevation. Empty if too few do. `sharpness` is the share that does.
Lasers lasers_by_elevation(const View& view, double& sharpness);

// The share of these rows that have nearly the elevation of another at another range, seen from the origin. By chance
// it is a tenth. One band alone, as of a plane through the origin, does not count.
double share_in_bands(const Points& points, const std::vector<int32_t>& rows);

// As `lasers_by_elevation`, for a sensor that moves or is only roughly placed. Firings have about `lag` rows.
Lasers lasers_by_steadied_elevation(const View& view, int lag, Mount& mount);

// The lag at which rows are much closer than at the lags beside it, or 1. It looks back from `rows`.
int firing_length(const Points& points, const Array<uint8_t>& valid, const std::vector<int32_t>& rows);

// The lasers in the order in which they fire, from any one of them on.
std::vector<int32_t> firing_sequence(const Lasers& lasers, int laser_count);

// Each laser's place in such a sequence.
std::vector<int> places_of(const std::vector<int32_t>& sequence);

// Gives each row of unknown laser one of those that fire between its neighbours.
void complete_by_sequence(const View& view, const std::vector<int32_t>& sequence, Lasers& lasers);

}  // namespace sgpc

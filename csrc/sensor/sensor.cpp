#include "sensor/sensor.hpp"

#include "sensor/is_scan.hpp"

namespace sgpc {

std::optional<Sensor> find_sensor(const Cloud&, const Points&, const Array<uint8_t>&, bool) { return std::nullopt; }

bool is_scan(const Cloud& cloud) { return is_float(cloud.point_type()) && !cloud.grid; }

}  // namespace sgpc

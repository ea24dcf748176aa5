// What a frame keeps of the file that it was made from. sgpc/io/las/origin.py and sgpc/io/description.py write it.
#pragma once

#include <sgpc/sgpc.h>

#include <array>
#include <map>
#include <pdal/PointTable.hpp>
#include <string>

namespace sgpc_pdal {

// Of an extra field of LAS, for each of its numbers.
struct Scaling {
  std::array<double, 3> scale = {1, 1, 1}, offset = {};
};

struct Origin {
  bool is_las = false;
  std::string label_field;  // The field that became the labels, if that is known.
  pdal::SpatialReference crs;
  std::map<std::string, Scaling> scalings;  // By the field's name.
};

// PDAL's own LAS reader reads a LAS header, so `table` gets what `writers.las` needs for its option `forward`.
Origin read_origin(const sgpc_frame& frame, pdal::PointTableRef table);

}  // namespace sgpc_pdal

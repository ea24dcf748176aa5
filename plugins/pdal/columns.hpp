// A frame's fields as PDAL's dimensions, with the memory for one decoded chunk.
#pragma once

#include <sgpc/sgpc.h>

#include <pdal/PointLayout.hpp>
#include <pdal/PointRef.hpp>
#include <vector>

#include "origin.hpp"

namespace sgpc_pdal {

class Columns {
 public:
  // Registers the dimensions. `cloud` must outlive this.
  Columns(const sgpc_cloud& cloud, const Origin& origin, pdal::PointLayout& layout);

  // What to decode `count` rows into.
  const sgpc_cloud& room_for(size_t count);

  std::array<double, 3> position(size_t row) const;
  void fill(pdal::PointRef& point, size_t row) const;

 private:
  // One number of a field's rows, which is one dimension.
  struct Column {
    size_t field, place;  // In `fields_`, and in bytes within the field's row.
    sgpc_type type;
    pdal::Dimension::Id dimension;
    double scale = 1, offset = 0;
  };

  void add_field(const sgpc_field& field, const std::string& name, const Origin& origin, pdal::PointLayout& layout);
  const char* address(const Column& column, size_t row) const;

  std::vector<sgpc_field> fields_;  // x, y, z, the labels if there are any, and the attributes.
  std::vector<std::vector<char>> memory_;
  std::vector<Column> columns_;
  sgpc_cloud cloud_;
};

}  // namespace sgpc_pdal

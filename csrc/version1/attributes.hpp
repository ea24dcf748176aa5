// A chunk's labels and attributes one after the other, each predicted from the geometry and from those before it.
#pragma once

#include "methods/chunk.hpp"
#include "version1/fields.hpp"

namespace sgpc::version1 {

bool is_clock(const std::string& name);

inline bool has_fields(const Cloud& cloud) { return cloud.labels || !cloud.attributes.empty(); }

// The geometry fills in the public arrays. Each has `count` rows, or none if it is absent.
class FieldChain {
 public:
  FieldChain(Parts& parts, const Output& output, size_t count, const ColumnNetworks* networks);

  Parts& parts;
  const Output& output;
  const size_t count;
  const ColumnNetworks* const networks;

  std::vector<Rows> ups = {Rows()};  // The encoder chose among these for each field.
  Rows side;
  ContextIds context_ids;
  Numbers surface;  // A column that follows the surface: range, or height.

  // Gives an attribute of one channel, which was read before the points.
  void set_attribute(size_t index, const Numbers& values);

  // Reads them the first time. Empty if the cloud has none.
  const Numbers& labels();

  // Reads what is left and wanted, and writes it to the output. Some attributes are predicted from the `points`.
  void finish(const Points& points);

 private:
  void read_attribute(size_t index);
  Numbers read_channel(size_t index, NumberType type);
  Array<double> basis_for(const std::string& name) const;
  Choices choices() const;

  std::vector<bool> is_read_;
  Numbers labels_;
  ContextIds label_ids_;
  Array<double> ranges_;  // From the origin, if there is a `surface`.
  Numbers centimetres_;   // The same, if the form `levels` is open.
  Array<double> intensities_;
  std::array<Numbers, 2> recent_;  // The last two coded columns, the newest first.
  ContextIds recent_ids_;
};

}  // namespace sgpc::version1

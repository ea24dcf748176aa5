#include "bindings/clouds.hpp"

#include "container/schemas.hpp"

namespace sgpc::bindings {
namespace {

constexpr const char* kTypeCodes[] = {"u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "b1"};

NumberType type_of(const py::array& array) {
  const py::dtype dtype = array.dtype();
  for (size_t type = 0; type < std::size(kTypeCodes) && dtype.byteorder() != '>'; ++type) {
    const char* code = kTypeCodes[type];
    if (dtype.kind() == code[0] && dtype.itemsize() == code[1] - '0') return NumberType(type);
  }
  throw py::type_error("a cloud cannot hold numbers of type " + std::string(py::str(dtype)));
}

// The columns of an array of shape (count,) or (count, k).
std::vector<Channel> columns_of(const py::array& array, size_t count) {
  if (array.ndim() < 1 || array.ndim() > 2 || size_t(array.shape(0)) != count) {
    throw py::value_error("each field of a cloud must have one row a point");
  }
  auto* data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  std::vector<Channel> channels(array.ndim() == 1 ? 1 : array.shape(1), {type_of(array), data, array.strides(0)});
  for (size_t i = 1; i < channels.size(); ++i) channels[i].data += ptrdiff_t(i) * array.strides(1);
  return channels;
}

}  // namespace

Cloud cloud_of_points(const py::array& points) {
  if (points.ndim() != 2 || points.shape(1) != 3) throw py::value_error("points must have shape (N, 3)");
  Cloud cloud;
  cloud.count = points.shape(0);
  std::copy_n(columns_of(points, cloud.count).begin(), 3, cloud.points.begin());
  if (cloud.point_type() == NumberType::boolean) throw py::type_error("points must be floats or integers");
  return cloud;
}

CloudView::CloudView(py::handle source) {
  const auto kept = [&](py::object values) { return arrays.emplace_back(std::move(values)); };
  static_cast<Cloud&>(*this) = cloud_of_points(kept(source.attr("points")));
  if (const py::object values = source.attr("labels"); !values.is_none()) {
    labels = columns_of(kept(values), count).at(0);
    if (labels->type > NumberType::i64) throw py::type_error("labels must be integers");
  }
  for (const auto& [name, values] : py::dict(source.attr("attributes"))) {
    const py::array array = kept(py::reinterpret_borrow<py::object>(values));
    attributes.push_back({to_text(name), type_of(array), array.ndim() == 2, columns_of(array, count)});
  }
  if (const py::object given = source.attr("grid"); !given.is_none()) {
    const auto [scale, offset] = given.cast<std::array<std::array<double, 3>, 2>>();
    grid = {scale, offset};
  }
  if (const py::object given = source.attr("unit"); !given.is_none()) {
    const auto* found = std::find(std::begin(kUnitNames), std::end(kUnitNames), given.cast<std::string>());
    if (found == std::end(kUnitNames)) throw py::value_error("unknown unit " + std::string(py::repr(given)));
    unit = Unit(found - kUnitNames);
  }
  if (const py::object shape = source.attr("shape"); !shape.is_none()) width = shape[py::int_(1)].cast<size_t>();
  known_zeros_are_missed = source.attr("_zeros_are_missed").cast<std::optional<bool>>();
  schema = to_schema(source.attr("schema"));
}

Schema to_schema(py::handle source) {
  if (source.is_none()) return {};
  const py::object name = py::getattr(source, "name", source);
  if (!name.is_none()) return built_in_schema(name.cast<std::string>());
  Schema schema;
  for (const py::handle known : source.attr("classes")) {
    const auto id = known.attr("id").cast<WideInteger>();
    if (id < INT64_MIN || id > UINT64_MAX) throw py::value_error("a schema's class ids must fit 64 bits");
    schema.classes.push_back(
        {int64_t(id), to_text(known.attr("name")), known.attr("layer").cast<int>(), id > INT64_MAX});
  }
  if (!put_in_order(schema)) throw py::value_error("a schema lists each class once, with a layer from 1 to 4");
  return schema;
}

MemoryPool& module_pool() {
  static MemoryPool& pool = *new MemoryPool;  // Never destroyed, since a daemon thread may still use it at exit.
  return pool;
}

py::dtype to_dtype(NumberType type) { return py::dtype(kTypeCodes[int(type)]); }

std::string_view to_bytes(py::handle buffer) {
  Py_buffer view;
  if (PyObject_GetBuffer(buffer.ptr(), &view, PyBUF_SIMPLE)) throw py::error_already_set();
  const std::string_view bytes(static_cast<const char*>(view.buf), view.len);
  PyBuffer_Release(&view);
  return bytes;
}

std::string to_text(py::handle text) {
  const auto bytes = py::reinterpret_steal<py::object>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass"));
  if (!bytes) throw py::error_already_set();
  return std::string(to_bytes(bytes));
}

py::str from_text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogatepass");
  if (!decoded) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

}  // namespace sgpc::bindings

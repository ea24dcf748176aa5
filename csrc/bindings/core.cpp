// The module sgpc._core. It converts types, and holds no rule of the format.

#include "bindings/clouds.hpp"
#include "container/limits.hpp"
#include "container/records.hpp"

namespace sgpc::bindings {
namespace {

void raise(const char* name, const Error& error) {
  const std::string_view message = error.what();  // A name in it may come from a damaged file.
  const auto text = py::reinterpret_steal<py::object>(PyUnicode_DecodeUTF8(message.data(), message.size(), "replace"));
  const py::object type =
      name ? py::module_::import("sgpc.errors").attr(name) : py::module_::import("builtins").attr("ValueError");
  py::set_error(type, text);
}

void translate(std::exception_ptr thrown) {
  constexpr const char* kNameOfFault[] = {"CorruptError", "FormatError", "LimitError", "ModelError", nullptr};
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const CutOff& error) {
    raise("CutOffError", error);
  } catch (const Error& error) {
    raise(kNameOfFault[int(error.fault)], error);
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate);
  module.attr("CHUNK_POINTS") = kMostChunkPoints;
  module.attr("CHUNK_BYTES") = kMostChunkBytes;
  module.attr("ATTRIBUTE_COLUMNS") = kMostAttributeColumns;
  module.attr("MODEL_BYTES") = kMostModelBytes;
  module.attr("MOST_PACKETS") = kMostPackets;
  bind_container(module);
  bind_header(module);
  bind_frames(module);
  bind_tables(module);
  bind_graph(module);
}

}  // namespace sgpc::bindings

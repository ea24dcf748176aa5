// Records and the catalogue, for sgpc/container.

#include "bindings/records.hpp"
#include "container/catalogue.hpp"

namespace sgpc::bindings {
namespace {

py::tuple from_entry(const Entry& entry) {
  return py::make_tuple(entry.type, py::bytes(entry.summary), entry.body_size, entry.offset, entry.size);
}

py::list from_entries(const std::vector<Entry>& entries) {
  py::list list;
  for (const Entry& entry : entries) list.append(from_entry(entry));
  return list;
}

Entry to_entry(const py::tuple& entry) {
  return {entry[0].cast<uint8_t>(), std::string(to_bytes(entry[1])), entry[2].cast<uint64_t>(),
          entry[3].cast<uint64_t>(), entry[4].cast<uint64_t>()};
}

py::tuple from_frame(const FrameEntries& frame) {
  py::list chunks;
  for (const ChunkEntry& chunk : frame.chunks) {
    const py::object base = chunk.base ? py::object(from_entry(*chunk.base)) : py::none();
    chunks.append(py::make_tuple(from_entry(chunk.entry), from_summary(chunk.summary), chunk.graph, base));
  }
  return py::make_tuple(from_entry(frame.header), from_entries(frame.graphs), chunks);
}

void bind_records(py::module_& module) {
  module.attr("FILE_HEADER") = py::bytes(kFileHeader);
  module.attr("LONGEST_HEAD") = kLongestHead;
  module.def("record_bytes", [](uint8_t type, py::handle summary, py::handle body) {
    return py::bytes(record_bytes(type, to_bytes(summary), to_bytes(body)));
  });
  module.def("check_file_header", [](py::handle start) { check_file_header(to_bytes(start)); });
  module.def("read_head", [](py::handle heads, uint64_t offset) {
    Stream stream(to_bytes(heads));
    return from_entry(reading("record", [&] { return read_head(stream, offset); }));
  });
  module.def("entry_at", [](py::handle start, uint64_t offset, uint64_t file_size) {
    return from_entry(entry_at(to_bytes(start), offset, file_size));
  });
  module.def("check_record",
             [](const py::tuple& entry, py::handle bytes) { checked_body(to_entry(entry), to_bytes(bytes)); });

  py::class_<RecordWriter::Mark>(module, "Mark");
  py::class_<RecordWriter>(module, "RecordWriter")
      .def(py::init())
      .def("add",
           [](RecordWriter& writer, const py::tuple& record) {
             return py::bytes(writer.add(record[0].cast<uint8_t>(), to_bytes(record[1]), to_bytes(record[2])));
           })
      .def(
          "end", [](const RecordWriter& writer, bool indexed) { return py::bytes(writer.end(indexed)); },
          py::arg("indexed") = true)
      .def("mark", &RecordWriter::mark)
      .def("forget_since", &RecordWriter::forget_since);
  py::class_<ChainCheck>(module, "ChainCheck")
      .def(py::init())
      .def("add", [](ChainCheck& check, const py::tuple& entry,
                     py::handle bytes) { check.add(to_entry(entry), to_bytes(bytes)); })
      .def("finish", &ChainCheck::finish);
}

void bind_summaries(py::module_& module) {
  module.def("write_summary", [](uint64_t count, bool is_last, std::optional<std::array<double, 6>> bounds,
                                 std::vector<WideInteger> classes) {
    return py::bytes(write_summary({count, is_last, bounds, std::move(classes)}));
  });
  module.def("read_summary", [](py::handle bytes) { return from_summary(read_summary(to_bytes(bytes))); });
  module.def("read_stamp", [](py::handle bytes) { return read_stamp(to_bytes(bytes)); });
}

void bind_catalogue(py::module_& module) {
  py::class_<Catalogue>(module, "Catalogue")
      .def(py::init())
      .def("__len__", &Catalogue::size)
      .def("add", [](Catalogue& catalogue, const py::tuple& entry) { catalogue.add(to_entry(entry)); })
      .def("finish", &Catalogue::finish)
      .def("forget_open_frame", &Catalogue::forget_open_frame)
      .def("end", &Catalogue::end)
      .def("models",
           [](const Catalogue& catalogue) {
             py::list entries;
             for (const auto& [id, entry] : catalogue.models()) entries.append(from_entry(entry));
             return entries;
           })
      .def("records", [](const Catalogue& catalogue, size_t index) { return from_entries(catalogue.records(index)); })
      .def("frame", [](const Catalogue& catalogue, size_t index) { return from_frame(catalogue.frame(index)); });
}

}  // namespace

void bind_container(py::module_& module) {
  bind_records(module);
  bind_summaries(module);
  bind_catalogue(module);
}

}  // namespace sgpc::bindings

// Records, entries and summaries cross to Python as plain tuples, in the order of its named tuples.
#pragma once

#include "bindings/clouds.hpp"
#include "container/header.hpp"
#include "container/summary.hpp"

namespace sgpc::bindings {

inline py::tuple from_record(const Record& record) {
  return py::make_tuple(record.type, py::bytes(record.summary), py::bytes(record.body));
}

inline Record to_record(const py::tuple& record) {
  return {record[0].cast<uint8_t>(), std::string(to_bytes(record[1])), std::string(to_bytes(record[2]))};
}

inline FrameHeader header_in(const py::tuple& record) { return read_header(to_bytes(record[1]), to_bytes(record[2])); }

inline py::bytes from_model_id(const ModelId& id) { return {reinterpret_cast<const char*>(id.data()), id.size()}; }

inline py::tuple from_summary(const ChunkSummary& summary) {
  return py::make_tuple(summary.count, summary.is_last, summary.bounds, summary.classes);
}

}  // namespace sgpc::bindings

#include "container/schemas.hpp"

#include <algorithm>

#include "container/values.hpp"

namespace sgpc {
namespace {

constexpr int kLayers = 4;

// Each layer, from terrain to agents, lists its classes as `id:name`.
Schema make_schema(const char* name, const std::array<std::string_view, kLayers>& layers) {
  Schema schema;
  schema.name = name;
  schema.packs_instances = schema.name == "semantickitti";
  for (int layer = 1; layer <= kLayers; ++layer) {
    for (std::string_view rest = layers[layer - 1]; !rest.empty();) {
      const std::string entry(rest.substr(0, rest.find(' ')));
      schema.classes.push_back({std::stoi(entry), entry.substr(entry.find(':') + 1), layer});
      rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    }
  }
  put_in_order(schema);
  return schema;
}

}  // namespace

WideInteger id_of(const SemanticClass& known) {
  return widened(known.id, known.is_past_int64 ? NumberType::u64 : NumberType::i64);
}

const std::vector<Schema>& built_in_schemas() {
  static const std::vector<Schema> schemas = {
      make_schema("semantickitti",
                  {"40:road 44:parking 48:sidewalk 49:other-ground 60:lane-marking 72:terrain",
                   "0:unlabeled 1:outlier 50:building 51:fence 52:other-structure 70:vegetation",
                   "71:trunk 80:pole 81:traffic-sign 99:other-object",
                   "10:car 11:bicycle 13:bus 15:motorcycle 16:on-rails 18:truck 20:other-vehicle 30:person "
                   "31:bicyclist 32:motorcyclist 252:moving-car 253:moving-bicyclist 254:moving-person "
                   "255:moving-motorcyclist 256:moving-on-rails 257:moving-bus 258:moving-truck "
                   "259:moving-other-vehicle"}),
      make_schema("semantickitti-train",
                  {"9:road 10:parking 11:sidewalk 12:other-ground 17:terrain",
                   "0:unlabeled 13:building 14:fence 15:vegetation", "16:trunk 18:pole 19:traffic-sign",
                   "1:car 2:bicycle 3:motorcycle 4:truck 5:other-vehicle 6:person 7:bicyclist 8:motorcyclist"}),
      make_schema("nuscenes",
                  {"24:driveable-surface 25:other-flat 26:sidewalk 27:terrain",
                   "0:noise 28:manmade 29:other-static 30:vegetation",
                   "9:barrier 10:debris 11:pushable-pullable 12:traffic-cone 13:bicycle-rack",
                   "1:animal 2:adult 3:child 4:construction-worker 5:personal-mobility 6:police-officer 7:stroller "
                   "8:wheelchair 14:bicycle 15:bendy-bus 16:rigid-bus 17:car 18:construction-vehicle 19:ambulance "
                   "20:police-vehicle 21:motorcycle 22:trailer 23:truck 31:ego-vehicle"}),
      make_schema("asprs", {"2:ground 8:model-key-point 9:water 10:rail 11:road-surface 20:ignored-ground 21:snow",
                            "0:never-classified 1:unclassified 3:low-vegetation 4:medium-vegetation 5:high-vegetation "
                            "6:building 7:low-noise 12:overlap 17:bridge-deck 18:high-noise 19:overhead-structure "
                            "22:temporal-exclusion",
                            "13:wire-guard 14:wire-conductor 15:transmission-tower 16:wire-connector", ""}),
      make_schema("s3dis", {"1:floor", "0:ceiling 2:wall 3:beam 4:column 5:window 6:door",
                            "7:table 8:chair 9:sofa 10:bookcase 11:board 12:clutter", ""}),
      make_schema("nuscenes-16",
                  {"11:driveable-surface 12:other-flat 13:sidewalk 14:terrain", "0:ignore 15:manmade 16:vegetation",
                   "1:barrier 8:traffic-cone",
                   "2:bicycle 3:bus 4:car 5:construction-vehicle 6:motorcycle 7:pedestrian 9:trailer 10:truck"}),
  };
  return schemas;
}

const Schema& built_in_schema(std::string_view name) {
  std::string names;
  for (const Schema& schema : built_in_schemas()) {
    if (schema.name == name) return schema;
    names += (names.empty() ? "" : ", ") + schema.name;
  }
  throw Error(Fault::argument, "unknown schema '" + std::string(name) + "'; use " + names);
}

bool put_in_order(Schema& schema) {
  std::vector<SemanticClass>& classes = schema.classes;
  std::sort(classes.begin(), classes.end(), [](const auto& a, const auto& b) { return id_of(a) < id_of(b); });
  for (size_t i = 0; i < classes.size(); ++i) {
    const bool repeats = i > 0 && id_of(classes[i]) == id_of(classes[i - 1]);
    if (repeats || classes[i].layer < 1 || classes[i].layer > kLayers) return false;
  }
  return true;
}

void code_schema(Stream& stream, Schema& schema) {
  const std::vector<Schema>& built_in = built_in_schemas();
  size_t number = schema.name.empty() ? 0 : &built_in_schema(schema.name) - built_in.data() + 1;
  number = stream.uint(number, built_in.size(), "the schema");
  if (number > 0) {
    schema = built_in[number - 1];
    return;
  }
  code_list(stream, schema.classes, [&](SemanticClass& known) {
    const WideInteger id = code_wide_sint(stream, id_of(known));
    expect(id >= INT64_MIN && id <= UINT64_MAX, "a class id is outside 64 bits");
    known.id = int64_t(id);
    known.is_past_int64 = id > INT64_MAX;
    code_text(stream, known.name);
    known.layer = stream.uint(known.layer, kLayers, "a class's layer");
  });
  expect(put_in_order(schema), "its schema lists a class id twice, or has no layer for it");
}

}  // namespace sgpc

// The C API's encoder.

#include "frames/encoder.hpp"

#include <cmath>
#include <memory>

#include "api/common.hpp"
#include "cloud/numbers.hpp"
#include "container/schemas.hpp"
#include "frames/bounds.hpp"

struct sgpc_encoder {
  sgpc::api::Message message;
  sgpc::MemoryPool pool;
  std::unique_ptr<sgpc::api::OwnedModel> model;
  bool embeds_model = false;
  std::string file;
};

namespace sgpc::api {
namespace {

Schema to_schema(const sgpc_cloud& given) {
  if (given.schema) return built_in_schema(given.schema);
  require(given.classes || given.class_count == 0, "the classes are null");
  Schema schema;
  for (size_t i = 0; i < given.class_count; ++i) {
    require(given.classes[i].name, "a class has no name");
    schema.classes.push_back({given.classes[i].id, given.classes[i].name, given.classes[i].layer});
  }
  require(put_in_order(schema), "a schema lists each class once, with a layer from 1 to 4");
  return schema;
}

Cloud to_cloud(const sgpc_cloud& given) {
  Cloud cloud;
  cloud.count = given.count;
  check_limit(cloud.count, kMostBatchPoints, "points in a cloud");
  cloud.points = {to_channels(given.x, given.count, "x")[0], to_channels(given.y, given.count, "y")[0],
                  to_channels(given.z, given.count, "z")[0]};
  const bool is_alike = given.y.type == given.x.type && given.z.type == given.x.type;
  require(is_alike && given.x.type != SGPC_BOOL, "x, y and z must be floats or integers of one type");
  if (number_of(given.labels.type) != SGPC_NONE) {
    cloud.labels = to_channels(given.labels, given.count, "the labels")[0];
    require(cloud.labels->type <= NumberType::i64, "labels must be integers");
  }
  require(given.attributes || given.attribute_count == 0, "the attributes are null");
  check_limit(given.attribute_count, kMostAttributeColumns, "attribute columns");
  for (size_t i = 0; i < given.attribute_count; ++i) {
    const sgpc_field& field = given.attributes[i];
    require(field.name, "an attribute has no name");
    for (const Attribute& other : cloud.attributes) {
      require(other.name != field.name, "two attributes have the same name");
    }
    const std::vector<Channel> channels = to_channels(field, given.count, field.name);
    cloud.attributes.push_back({field.name, channels[0].type, channels.size() > 1, channels});
  }
  if (given.grid) cloud.grid = load_unaligned<Grid>(given.grid);
  require(number_of(given.unit) <= SGPC_DEGREES, "the unit is not known");
  if (given.unit != SGPC_UNKNOWN_UNIT) cloud.unit = Unit(given.unit - SGPC_METRES);
  require(given.columns == 0 || given.count % given.columns == 0,
          "the points do not fill whole rows of that many columns");
  cloud.width = given.columns;
  cloud.schema = to_schema(given);
  return cloud;
}

double checked(double tolerance) {
  require(tolerance >= 0 && std::isfinite(tolerance), "a tolerance must be finite and at least 0");
  return tolerance;
}

ToleranceTable<WideInteger> to_table(const sgpc_tolerance* rows, size_t count, const Cloud& cloud) {
  require(count == 0 || (rows && cloud.labels), "a tolerance by class or layer needs its table, and labels");
  ToleranceTable<WideInteger> table;
  for (size_t i = 0; i < count; ++i) {
    const WideInteger id = widened(rows[i].id, cloud.labels->type);
    require(!look_up(table, id), "a class or layer has two tolerances");
    table.emplace_back(id, checked(rows[i].distance));
  }
  return table;
}

Tolerance to_tolerance(const sgpc_options& options, const sgpc_cloud& given, const Cloud& cloud) {
  Tolerance tolerance;
  if (options.axes) tolerance.axes = {checked(options.axes[0]), checked(options.axes[1]), checked(options.axes[2])};
  if (options.tolerance != SGPC_DEFAULT_TOLERANCE) {
    tolerance.distance = checked(options.tolerance);
  } else if (!options.axes) {
    tolerance.distance = default_tolerance(cloud);
  }
  tolerance.classes = to_table(options.by_class, options.by_class_count, cloud);
  tolerance.layers = to_table(options.by_layer, options.by_layer_count, cloud);
  for (const auto& [layer, distance] : tolerance.layers) require(layer >= 0 && layer <= 4, "layers are 0 to 4");
  for (size_t i = 0; i < given.attribute_count; ++i) {
    const sgpc_field& field = given.attributes[i];
    if (checked(field.tolerance) > 0) tolerance.attributes.emplace_back(field.name, field.tolerance);
  }
  require(cloud.unit != Unit::degrees || tolerance.axes || reach_of(tolerance) == 0,
          "x and y are in degrees and z is not, so one distance cannot bound all three; give a tolerance per axis");
  return tolerance;
}

FrameHeader to_header(const sgpc_options& options, const sgpc_cloud& given, const Cloud& cloud) {
  require(number_of(options.method) <= SGPC_OCTREE, "the method must be SGPC_ORDERED or SGPC_OCTREE");
  const bool is_ordered = options.method == SGPC_ORDERED;
  FrameHeader header;
  header.method = Method(options.method);
  header.is_fast = is_ordered && options.fast;
  header.merges = is_ordered || options.merge;
  header.tolerance = to_tolerance(options, given, cloud);
  header.fields = fields_of(cloud, false);
  header.has_schema = given.schema || given.class_count;
  header.has_unit = given.unit != SGPC_UNKNOWN_UNIT;
  if (is_ordered && given.columns) header.shape = {given.count / given.columns, given.columns};
  if (given.stamp) header.stamp = *given.stamp;
  if (given.pose) header.pose = load_unaligned<std::array<double, 16>>(given.pose);
  return header;
}

std::string encode_file(const sgpc_encoder& encoder, const sgpc_cloud& given, const sgpc_options& options) {
  require(options.threads >= 1, "threads must be at least 1");
  BatchOptions batch;
  batch.model = encoder.model ? &encoder.model->model() : &default_model();
  batch.has_graph = options.graph;
  batch.threads = options.threads;
  const Cloud cloud = to_cloud(given);
  FrameHeader header = to_header(options, given, cloud);
  header.model = batch.model->id;

  std::vector<Record> records;
  if (encoder.embeds_model) records.push_back(model_record(encoder.model->file()));
  records.push_back(write_header(header));
  for (Record& record : encode_batch(header, cloud, batch)) records.push_back(std::move(record));
  return as_file(records);
}

}  // namespace
}  // namespace sgpc::api

using namespace sgpc::api;

sgpc_options sgpc_default_options() {
  sgpc_options options = {};
  options.merge = true;
  options.graph = true;
  options.threads = 1;
  options.tolerance = SGPC_DEFAULT_TOLERANCE;
  return options;
}

sgpc_encoder* sgpc_encoder_create() { return create<sgpc_encoder>(); }

void sgpc_encoder_destroy(sgpc_encoder* encoder) { delete encoder; }

const char* sgpc_encoder_message(const sgpc_encoder* encoder) {
  return encoder ? encoder->message.text : "the encoder is null";
}

sgpc_status sgpc_encoder_set_model(sgpc_encoder* encoder, const void* weights, size_t size, bool embed) {
  return guarded(encoder, [&] {
    auto model = std::make_unique<OwnedModel>(to_bytes(weights, size));
    if (model->model().kind != "codec") {
      throw sgpc::Error(sgpc::Fault::model, "that is no model of this release's codec; train it again with sgpc train");
    }
    encoder->embeds_model = embed && size <= sgpc::kMostModelBytes;
    encoder->model = std::move(model);
  });
}

sgpc_status sgpc_encode(sgpc_encoder* encoder, const sgpc_cloud* cloud, const sgpc_options* options, const void** file,
                        size_t* size) {
  return guarded(encoder, [&] {
    require(cloud && file && size, "the cloud, or the place for the result, is null");
    encoder->file = encode_file(*encoder, *cloud, options ? *options : sgpc_default_options());
    *file = encoder->file.data();
    *size = encoder->file.size();
  });
}

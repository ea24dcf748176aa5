/* Compresses the buffer of a ROS PointCloud2 message where it lies, and decodes it into another.
 *
 *   point_cloud2 scan.bin scan.sgpc
 *
 * The scan is a file in KITTI's layout, which is such a buffer: float32 x, y, z and intensity, 16 bytes a point. */
#include <sgpc/sgpc.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINT_STEP = 16, X_OFFSET = 0, Y_OFFSET = 4, Z_OFFSET = 8, INTENSITY_OFFSET = 12 };

static void fail(const char* message) {
  fprintf(stderr, "point_cloud2: %s\n", message);
  exit(1);
}

static sgpc_field field(const char* name, uint8_t* data, size_t offset) {
  return (sgpc_field){.name = name, .type = SGPC_FLOAT32, .data = data + offset, .stride = POINT_STEP};
}

/* Describes a buffer to sgpc, for either direction. Nothing is copied. */
static sgpc_cloud describe(uint8_t* data, size_t count, sgpc_field* intensity) {
  *intensity = field("intensity", data, INTENSITY_OFFSET);
  return (sgpc_cloud){.count = count,
                      .x = field("x", data, X_OFFSET),
                      .y = field("y", data, Y_OFFSET),
                      .z = field("z", data, Z_OFFSET),
                      .attributes = intensity,
                      .attribute_count = 1};
}

static uint8_t* read_scan(const char* path, size_t* count) {
  FILE* file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) fail("cannot open the scan");
  const long size = ftell(file);
  if (size <= 0 || size % POINT_STEP != 0) fail("the scan is not rows of 16 bytes");
  *count = (size_t)size / POINT_STEP;
  uint8_t* data = malloc((size_t)size);
  rewind(file);
  if (!data || fread(data, POINT_STEP, *count, file) != *count) fail("cannot read the scan");
  fclose(file);
  return data;
}

static void decode(const void* bytes, size_t size) {
  sgpc_decoder* decoder = sgpc_decoder_create();
  const sgpc_frame* frame;
  if (sgpc_open(decoder, bytes, size, NULL) || sgpc_inspect(decoder, 0, &frame)) fail(sgpc_decoder_message(decoder));

  uint8_t* data = calloc(frame->cloud.count, POINT_STEP);
  if (!data) fail("there is not enough memory");
  sgpc_field intensity;
  const sgpc_cloud cloud = describe(data, frame->cloud.count, &intensity);
  if (sgpc_decode(decoder, 0, SGPC_ALL_CHUNKS, &cloud, NULL, 1)) fail(sgpc_decoder_message(decoder));
  printf("%zu points in %zu bytes, each within %g\n", cloud.count, size, frame->tolerance);
  free(data);
  sgpc_decoder_destroy(decoder);
}

int main(int argc, char** argv) {
  if (argc != 3) fail("give a scan, and the .sgpc file to write");
  size_t count;
  uint8_t* data = read_scan(argv[1], &count);
  sgpc_field intensity;
  const sgpc_cloud cloud = describe(data, count, &intensity);

  sgpc_encoder* encoder = sgpc_encoder_create();
  sgpc_options options = sgpc_default_options();
  options.tolerance = 0.005;
  const void* bytes;
  size_t size;
  if (sgpc_encode(encoder, &cloud, &options, &bytes, &size)) fail(sgpc_encoder_message(encoder));

  FILE* file = fopen(argv[2], "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) fail("cannot write the .sgpc file");
  decode(bytes, size);
  sgpc_encoder_destroy(encoder);
  free(data);
  return 0;
}

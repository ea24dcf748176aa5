/* libsgpc: point clouds to .sgpc files and back, in memory. docs/c.md has examples.
 *
 * There is no global state. Any number of encoders and decoders may work at once, each in one thread at a time. Keep
 * one for many clouds: it holds on to as much as 48 MB of working memory, which saves page faults. A call
 * that fails returns a status, and leaves a message in its encoder or decoder. Whatever a call returns by pointer
 * belongs to that object, and lasts until the next call of the same function on it. */
#ifndef SGPC_SGPC_H_
#define SGPC_SGPC_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define SGPC_API __attribute__((visibility("default")))
#elif defined(sgpc_EXPORTS)
#define SGPC_API __declspec(dllexport)
#else
#define SGPC_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

SGPC_API const char* sgpc_version(void);

typedef enum sgpc_status {
  SGPC_OK,
  SGPC_ERROR_CORRUPT,  /* The file is damaged. */
  SGPC_ERROR_FORMAT,   /* It is no .sgpc file, or needs a newer release or the Python package. */
  SGPC_ERROR_LIMIT,    /* The data is past a limit of the format. */
  SGPC_ERROR_MODEL,    /* A model is missing or not usable. */
  SGPC_ERROR_ARGUMENT, /* The call makes no sense. */
  SGPC_ERROR_CUT_OFF,  /* The file was not finished. The whole frames before the cut can be read. */
  SGPC_ERROR_MEMORY,
  SGPC_ERROR_INTERNAL /* A fault of sgpc's own. Please report it. */
} sgpc_status;

/* ---- Clouds. Start each struct as all zeros, which means "none" throughout. ---- */

typedef enum sgpc_type {
  SGPC_NONE,
  SGPC_UINT8,
  SGPC_UINT16,
  SGPC_UINT32,
  SGPC_UINT64,
  SGPC_INT8,
  SGPC_INT16,
  SGPC_INT32,
  SGPC_INT64,
  SGPC_FLOAT16,
  SGPC_FLOAT32,
  SGPC_FLOAT64,
  SGPC_BOOL /* One byte. Only an attribute may have it. */
} sgpc_type;

SGPC_API size_t sgpc_size_of(sgpc_type type);

typedef enum sgpc_unit { SGPC_UNKNOWN_UNIT, SGPC_METRES, SGPC_FEET, SGPC_US_FEET, SGPC_DEGREES } sgpc_unit;

/* A column of the caller's memory. It need not be aligned, and an encoder only reads it. */
typedef struct sgpc_field {
  const char* name; /* Of an attribute, in UTF-8. */
  sgpc_type type;
  void* data;       /* Of the first row. */
  ptrdiff_t stride; /* Bytes from one row to the next. 0 means that rows follow each other without a gap. */
  size_t width;     /* Numbers side by side in each row of an attribute, such as 3 for a normal. 0 means 1. */
  double tolerance; /* The largest error of an attribute, in its own unit. 0 is exact. */
} sgpc_field;

typedef struct sgpc_class {
  int64_t id;
  const char* name;
  int layer; /* 1 terrain, 2 infrastructure, 3 objects, 4 agents. */
} sgpc_class;

typedef struct sgpc_cloud {
  size_t count;
  sgpc_field x, y, z; /* Of one type. */
  sgpc_field labels;  /* Integers. */
  const sgpc_field* attributes;
  size_t attribute_count;

  const char* schema;        /* What the labels mean: a built-in schema's name, such as "semantickitti", */
  const sgpc_class* classes; /* or else a table. sgpc_inspect gives the table in either case. */
  size_t class_count;

  size_t columns;     /* Of an organised cloud. */
  const double* grid; /* Three scales and three offsets, if each float64 coordinate is integer * scale + offset. */
  sgpc_unit unit;
  const int64_t* stamp; /* Nanoseconds. */
  const double* pose;   /* From the sensor to the world: a 4x4 matrix, row by row. */
} sgpc_cloud;

/* ---- Encoding ---- */

typedef enum sgpc_method {
  SGPC_ORDERED, /* Every point, in its order, within the tolerance. */
  SGPC_OCTREE,  /* Every point within the tolerance of a decoded one, and the reverse. */
  SGPC_LATENT   /* Only the Python package codes it. */
} sgpc_method;

/* A Euclidean tolerance for one class or layer. */
typedef struct sgpc_tolerance {
  int64_t id;
  double distance;
} sgpc_tolerance;

#define SGPC_DEFAULT_TOLERANCE (-1.0) /* 1 cm or finer for a range sensor's scan, and exact for any other cloud. */

typedef struct sgpc_options {
  sgpc_method method;
  bool fast;        /* Under SGPC_ORDERED: the small networks. */
  bool merge;       /* Under SGPC_OCTREE. Without it, only the order is lost. */
  bool graph;       /* Whether to store a scene graph. */
  int threads;      /* They change no byte. */
  double tolerance; /* The largest Euclidean error, in the cloud's unit. 0 is exact. */

  const double* axes; /* Tolerances along x, y and z. They hold as well, and replace the default. */
  const sgpc_tolerance* by_class;
  size_t by_class_count;
  const sgpc_tolerance* by_layer;
  size_t by_layer_count;
} sgpc_options;

/* Those of Python's sgpc.encode, but with one thread. */
SGPC_API sgpc_options sgpc_default_options(void);

typedef struct sgpc_encoder sgpc_encoder;

SGPC_API sgpc_encoder* sgpc_encoder_create(void); /* Null if there is no memory. */
SGPC_API void sgpc_encoder_destroy(sgpc_encoder* encoder);
SGPC_API const char* sgpc_encoder_message(const sgpc_encoder* encoder);

/* Encodes with a copy of a weights file from `sgpc train` from now on. With `embed`, a small one goes into each file.
 */
SGPC_API sgpc_status sgpc_encoder_set_model(sgpc_encoder* encoder, const void* weights, size_t size, bool embed);

/* Makes a whole file of one frame. `options` may be null. */
SGPC_API sgpc_status sgpc_encode(sgpc_encoder* encoder, const sgpc_cloud* cloud, const sgpc_options* options,
                                 const void** file, size_t* size);

/* ---- Decoding ---- */

typedef struct sgpc_decoder sgpc_decoder;

SGPC_API sgpc_decoder* sgpc_decoder_create(void); /* Null if there is no memory. */
SGPC_API void sgpc_decoder_destroy(sgpc_decoder* decoder);
SGPC_API const char* sgpc_decoder_message(const sgpc_decoder* decoder);

/* Keeps a copy of a weights file, for frames whose model is neither built in nor inside their file. */
SGPC_API sgpc_status sgpc_decoder_add_model(sgpc_decoder* decoder, const void* weights, size_t size);

/* Release 0.1 stored a user's model under Zstandard. To read such files, pass ZSTD_decompress here. */
typedef size_t (*sgpc_decompress)(void* target, size_t capacity, const void* source, size_t size);
SGPC_API void sgpc_decoder_set_zstd(sgpc_decoder* decoder, sgpc_decompress decompress);

/* Checks every record of a file, which must stay in memory unchanged while the calls below read it. */
SGPC_API sgpc_status sgpc_open(sgpc_decoder* decoder, const void* file, size_t size, size_t* frame_count);

/* A part of a frame that decodes alone. */
typedef struct sgpc_chunk {
  size_t count;
  const double* bounds; /* The least x, y and z of its valid points, then the greatest. Null if they are not stored. */
} sgpc_chunk;

typedef struct sgpc_frame {
  sgpc_cloud cloud; /* Its count and its fields, with no data. An attribute's width is 1 unless it is a matrix. */
  sgpc_method method;
  int version;           /* Of the format of its chunks. */
  double tolerance;      /* The farthest that any point has moved. Infinite under SGPC_LATENT. */
  bool zeros_are_missed; /* Whether a row of zeros is a missed shot. One that is not finite always is. */
  char model[17];        /* The id of the model that it needs, in hexadecimal, or empty. */
  const sgpc_chunk* chunks;
  size_t chunk_count;

  const char* source_format; /* Of the file that it was made from, such as "las". Null if nothing is kept of it. */
  const void* source_header; /* What that file held besides its points. */
  size_t source_header_size;
  bool source_header_is_zstd;
} sgpc_frame;

/* What a frame holds, without decoding a point. Frames count from 0. */
SGPC_API sgpc_status sgpc_inspect(sgpc_decoder* decoder, size_t frame, const sgpc_frame** info);

/* A point p is in the box if |dot(p - centre, axes[i])| <= extent[i] / 2 for each i. */
typedef struct sgpc_node {
  int32_t id, parent; /* Ids count from 1. The parent of terrain is 0, the frame. */
  int layer;
  bool has_label;    /* Not so for the node of the points that have no class. */
  bool is_remainder; /* It has all the points of its class that no other node has. */
  int64_t label;
  int64_t point_count;
  double centre[3], extent[3], axes[3][3];
} sgpc_node;

/* A frame's scene graph, in the order of the ids. It has no nodes if the frame has no graph. */
SGPC_API sgpc_status sgpc_read_graph(sgpc_decoder* decoder, size_t frame, const sgpc_node** nodes, size_t* count);

#define SGPC_ALL_CHUNKS ((size_t)-1)

/* Decodes a chunk, or all of a frame's, into the fields of `cloud`, which has room for `cloud->count` rows.
 *
 * A field has the type and width that sgpc_inspect gives. Attributes are found by name, and those that are not asked
 * for take no time unless another needs them. `node_ids` is null, or gets each row's node: -1 for a missed shot, and
 * for every row of a frame without a graph. */
SGPC_API sgpc_status sgpc_decode(sgpc_decoder* decoder, size_t frame, size_t chunk, const sgpc_cloud* cloud,
                                 int32_t* node_ids, int threads);

#ifdef __cplusplus
}
#endif

#endif /* SGPC_SGPC_H_ */

// The C column of interfaces.py: milliseconds of each call of the C API on the cloud in a .sgpc file.
//   interfaces FILE ORDERED_TOLERANCE OCTREE_TOLERANCE THREADS

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "files.hpp"

namespace {

constexpr double kSecondsEach = 0.5;  // Spent on repeating a call. The least time counts.

template <class Call>
void print_time(const std::string& feature, Call call) {
  double least = 1e9;
  for (double spent = 0; spent < kSecondsEach;) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    least = std::min(least, seconds.count());
    spent += seconds.count();
  }
  std::printf("%s\t%f\n", feature.c_str(), 1e3 * least);
}

// As a node would do it: with one encoder, one decoder and one buffer for all its clouds.
void time_method(const std::string& name, const sgpc_cloud& cloud, const sgpc_options& options) {
  const std::unique_ptr<sgpc_encoder, decltype(&sgpc_encoder_destroy)> encoder(sgpc_encoder_create(),
                                                                               sgpc_encoder_destroy);
  const void* file;
  size_t size;
  print_time("encode, " + name, [&] {
    const sgpc_status status = sgpc_encode(encoder.get(), &cloud, &options, &file, &size);
    if (status != SGPC_OK) throw Failure(status, sgpc_encoder_message(encoder.get()));
  });

  const Decoder decoder = make_decoder();
  const auto open = [&] { check(sgpc_open(decoder.get(), file, size, nullptr), decoder); };
  if (options.method == SGPC_OCTREE) {
    print_time("inspect with the graph", [&] {
      open();
      const sgpc_node* nodes;
      size_t count;
      check(sgpc_read_graph(decoder.get(), 0, &nodes, &count), decoder);
    });
  }

  const Decoder describer = make_decoder();  // The buffer's field names point into it.
  check(sgpc_open(describer.get(), file, size, nullptr), describer);
  const Decoded buffer(describer, 0);
  std::vector<int32_t> node_ids(buffer.cloud.count);
  print_time("decode, " + name, [&] {
    open();
    check(sgpc_decode(decoder.get(), 0, SGPC_ALL_CHUNKS, &buffer.cloud, node_ids.data(), options.threads), decoder);
  });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 5) return std::fputs("usage: interfaces FILE ORDERED_TOLERANCE OCTREE_TOLERANCE THREADS\n", stderr) != 0;
  const std::string file = read_file(arguments[1]);
  const Decoder decoder = make_decoder();
  check(sgpc_open(decoder.get(), file.data(), file.size(), nullptr), decoder);
  const Decoded original(decoder, 0);

  sgpc_options options = sgpc_default_options();
  options.tolerance = std::stod(arguments[2]);
  options.threads = std::stoi(arguments[4]);
  time_method("ordered", original.cloud, options);
  options.fast = true;
  time_method("ordered, fast", original.cloud, options);
  options.fast = false;
  options.method = SGPC_OCTREE;
  options.tolerance = std::stod(arguments[3]);
  time_method("octree", original.cloud, options);
}

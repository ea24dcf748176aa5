// Vector targets. A file named *.lanes.cpp is compiled once for each, with SGPC_TARGET set to its number, and defines
// function templates for `kTarget`:
//
//   template <Target> void work(int);            // In a header.
//   template <> void work<kTarget>(int) { ... }  // In work.lanes.cpp.
//   SGPC_DISPATCH(work)(7);                      // Anywhere.
//
// Everything else in such a file must be in an unnamed namespace, and nothing in it may run at start-up.
#pragma once

namespace sgpc {

enum class Target {
  baseline,  // Whatever the compiler assumes: SSE2, NEON or WebAssembly's vectors.
  v128,      // SSE4.1, or NEON with its dot product.
  avx2,
  avx512,  // With BW, DQ and VL.
};

#ifdef SGPC_TARGET
constexpr Target kTarget = static_cast<Target>(SGPC_TARGET);
#endif

// The widest target that is built and that this processor runs, or the one that the environment variable SGPC_VECTOR
// names. A name that is unknown, or that the processor lacks, is an error.
Target chosen_target();

template <Target kWhich>
struct TargetTag {
  static constexpr Target value = kWhich;
};

// SGPC_BUILT_TARGETS has bit n set if target n is built.
template <int kNumber = 3, class Choose>
auto for_target(Target target, Choose choose) {
  constexpr bool kHasNarrower = (SGPC_BUILT_TARGETS & ((1 << kNumber) - 1)) != 0;
  constexpr TargetTag<static_cast<Target>(kNumber)> tag;
  if constexpr (!kHasNarrower) {
    return choose(tag);
  } else if constexpr (SGPC_BUILT_TARGETS >> kNumber & 1) {
    return target == tag.value ? choose(tag) : for_target<kNumber - 1>(target, choose);
  } else {
    return for_target<kNumber - 1>(target, choose);
  }
}

// It reads the environment, so call it once for a loop and not once for a row.
#define SGPC_DISPATCH(function) \
  ::sgpc::for_target(::sgpc::chosen_target(), [](auto tag) { return &function<decltype(tag)::value>; })

}  // namespace sgpc

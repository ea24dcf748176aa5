# libFuzzer targets on the C API. It is a project of its own, for Clang: tests/fuzz/run builds and runs it.
cmake_minimum_required(VERSION 3.24)
project(sgpc_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers} -fsanitize=fuzzer-no-link
  -fno-sanitize-coverage=trace-cmp)  # Nearly all comparisons are on decoded values, which no mutation can aim at.
add_link_options(${sanitizers})

set(SGPC_PYTHON OFF CACHE BOOL "")
add_subdirectory(../.. sgpc)

add_library(fuzz_common OBJECT mutator.cpp ../native/files.cpp ../../csrc/container/records.cpp
  ../../csrc/container/crc32.cpp ../../csrc/models/sha256.cpp)
target_include_directories(fuzz_common PUBLIC ../native)
target_link_libraries(fuzz_common PUBLIC sgpc sgpc_common)

foreach(target decode encode)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE fuzz_common -fsanitize=fuzzer)
endforeach()

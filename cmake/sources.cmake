# sgpc_sources(FILES...) adds files of the calling folder to the core. Link to `sgpc_core` to get all of them.
# A file named *.lanes.cpp is compiled once for each vector target, as csrc/util/target.hpp describes.

set(all_targets baseline 128 avx2 avx512)  # In the order of `sgpc::Target`.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$" OR CMAKE_OSX_ARCHITECTURES STREQUAL "arm64")
  set(suitable_targets baseline 128)
  set(flags_128 -march=armv8.2-a+dotprod)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(suitable_targets ${all_targets})
  set(flags_128 -msse4.1)
  set(flags_avx2 -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
else()
  set(suitable_targets baseline)
endif()
set(SGPC_VECTOR_TARGETS "${suitable_targets}" CACHE STRING "The vector targets to build, among: ${suitable_targets}")

set(built_targets 0)
foreach(target IN LISTS SGPC_VECTOR_TARGETS)
  if(NOT target IN_LIST suitable_targets)
    message(FATAL_ERROR "SGPC_VECTOR_TARGETS has ${target}, but this kind of processor has only: ${suitable_targets}")
  endif()
  list(FIND all_targets ${target} number)
  math(EXPR built_targets "${built_targets} | (1 << ${number})")
endforeach()
target_compile_definitions(sgpc_common INTERFACE SGPC_BUILT_TARGETS=${built_targets})

# Of several copies of an inline function, a linker keeps the first. So plain objects come first, and then the targets
# from narrow to wide: no code calls a copy that is wider than itself. A static library would not keep that order.
add_library(sgpc_core INTERFACE)
target_link_libraries(sgpc_core INTERFACE sgpc_common)

function(add_core_objects name)
  add_library(${name} OBJECT)
  target_link_libraries(${name} PRIVATE sgpc_common)
  target_sources(sgpc_core INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

add_core_objects(sgpc_plain)
foreach(target IN LISTS all_targets)
  if(target IN_LIST SGPC_VECTOR_TARGETS)
    add_core_objects(sgpc_lanes_${target})
    list(FIND all_targets ${target} number)
    target_compile_definitions(sgpc_lanes_${target} PRIVATE SGPC_TARGET=${number})
    # Vectors wider than the target's registers are only passed within a file, so their calling convention is no matter.
    target_compile_options(sgpc_lanes_${target} PRIVATE ${flags_${target}} -Wno-psabi)
  endif()
endforeach()

function(sgpc_sources)
  foreach(file IN LISTS ARGN)
    if(file MATCHES "\\.lanes\\.cpp$")
      foreach(target IN LISTS SGPC_VECTOR_TARGETS)
        target_sources(sgpc_lanes_${target} PRIVATE ${file})
      endforeach()
    else()
      target_sources(sgpc_plain PRIVATE ${file})
    endif()
  endforeach()
endfunction()

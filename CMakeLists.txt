cmake_minimum_required(VERSION 3.24)
project(sgpc LANGUAGES CXX)

option(SGPC_PYTHON "Build the Python extension modules" ON)
option(SGPC_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SGPC_WERROR})

# Any of these would build without complaint, and then decode other machines' files to wrong points.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CXX_BYTE_ORDER STREQUAL "BIG_ENDIAN")
  message(FATAL_ERROR "sgpc needs a 64-bit, little-endian processor and Python")
elseif(CMAKE_CXX_FLAGS MATCHES "-ffast-math|-Ofast|-funsafe-math|fp:fast")
  message(FATAL_ERROR "sgpc needs exact floating point: take ${CMAKE_MATCH_0} out of CXXFLAGS")
endif()

find_package(Threads REQUIRED)

# What every C++ target shares. A fused multiply-add rounds differently, and would tie a file to one processor.
add_library(sgpc_common INTERFACE)
target_include_directories(sgpc_common INTERFACE csrc)
target_link_libraries(sgpc_common INTERFACE Threads::Threads)
if(MSVC)
  # The core needs the conforming lambda parser, and builds its tables at compile time.
  target_compile_options(sgpc_common INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:/W3;/fp:precise;/permissive->"
    "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:lambda;/constexpr:steps10000000>"
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:/clang:-ffp-contract=off>")
else()
  target_compile_options(sgpc_common INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno;-fno-trapping-math>")
endif()

include(cmake/sources.cmake)

if(SGPC_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
endif()

# sgpc_module(NAME LIBRARY SOURCES...) makes the extension module sgpc.NAME from files in csrc/bindings.
function(sgpc_module name library)
  if(SGPC_PYTHON)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/csrc/bindings/)
    pybind11_add_module(${name} NO_EXTRAS ${ARGN})
    target_link_libraries(${name} PRIVATE ${library})
    install(TARGETS ${name} LIBRARY DESTINATION sgpc)
  endif()
endfunction()

file(GLOB parts CONFIGURE_DEPENDS csrc/*/CMakeLists.txt csrc/methods/*/CMakeLists.txt csrc/methods/CMakeLists.txt)
list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(NOT SGPC_PYTHON)
  add_subdirectory(tests/native)
endif()

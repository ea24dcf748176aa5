cmake_minimum_required(VERSION 3.24)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(sgpc VERSION ${version} LANGUAGES CXX)

option(SGPC_PYTHON "Build the Python extension modules" ON)
option(SGPC_LIBRARY "Build libsgpc and its tests beside the Python modules. Without those it is always built" OFF)
option(SGPC_NONCOMMERCIAL "Include the weights that are for non-commercial use only" ON)
option(SGPC_WERROR "Treat warnings as errors" OFF)
if(NOT SGPC_PYTHON)
  set(SGPC_LIBRARY ON)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SGPC_WERROR})

# Any of these would build without complaint, and then decode other machines' files to wrong points.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CXX_BYTE_ORDER STREQUAL "BIG_ENDIAN")
  message(FATAL_ERROR "sgpc needs a 64-bit, little-endian processor")
elseif(CMAKE_CXX_FLAGS MATCHES "-ffast-math|-Ofast|-funsafe-math|fp:fast")
  message(FATAL_ERROR "sgpc needs exact floating point: take ${CMAKE_MATCH_0} out of CXXFLAGS")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "sgpc needs the vector extensions of GCC or Clang. In Visual Studio, use the toolset ClangCL")
endif()

find_package(Threads REQUIRED)

# What every C++ target shares. A fused multiply-add rounds differently, and would tie a file to one processor.
add_library(sgpc_common INTERFACE)
target_include_directories(sgpc_common INTERFACE csrc)
target_link_libraries(sgpc_common INTERFACE Threads::Threads)
if(MSVC)
  target_compile_options(sgpc_common INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:/W3;/fp:precise;/clang:-ffp-contract=off>")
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
    install(TARGETS ${name} LIBRARY DESTINATION sgpc COMPONENT python)
  endif()
endfunction()

file(GLOB parts CONFIGURE_DEPENDS csrc/*/CMakeLists.txt csrc/methods/*/CMakeLists.txt)
if(NOT SGPC_PYTHON)
  list(FILTER parts EXCLUDE REGEX "/csrc/geometry/CMakeLists.txt$")  # Only Python calls the kernels.
endif()
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(SGPC_LIBRARY AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests/native)
endif()

cmake_minimum_required(VERSION 3.24)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(sgpc_pdal LANGUAGES CXX)

find_package(sgpc REQUIRED)
find_package(PDAL 2.9 REQUIRED CONFIG)
find_package(GDAL REQUIRED CONFIG)
find_package(zstd REQUIRED CONFIG)

# PDAL finds the stage readers.sgpc by this name.
add_library(pdal_plugin_reader_sgpc MODULE columns.cpp origin.cpp reader.cpp)
target_link_libraries(pdal_plugin_reader_sgpc PRIVATE sgpc::sgpc pdalcpp GDAL::GDAL zstd::libzstd_shared)
set_target_properties(pdal_plugin_reader_sgpc PROPERTIES
  SUFFIX ${CMAKE_SHARED_LIBRARY_SUFFIX} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS pdal_plugin_reader_sgpc LIBRARY DESTINATION lib)

if(NOT SGPC_LIBRARY)
  return()
endif()

set(weights codec/open)
if(SGPC_NONCOMMERCIAL)
  list(APPEND weights ordered/default octree/default)
endif()
list(TRANSFORM weights REPLACE ".+" "${PROJECT_SOURCE_DIR}/sgpc/models/weights/\\0.safetensors")
add_custom_command(
  OUTPUT built_in_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${weights}" -DOUTPUT=built_in_files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${weights} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

add_library(sgpc SHARED built_in_files.cpp common.cpp decoder.cpp describe.cpp encoder.cpp file.cpp)
add_library(sgpc::sgpc ALIAS sgpc)
target_link_libraries(sgpc PRIVATE sgpc_core)
target_include_directories(sgpc PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(sgpc PRIVATE SGPC_VERSION="${PROJECT_VERSION}")
set_target_properties(sgpc PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # Otherwise it would export the standard library's templates too, some of them compiled for wide vectors.
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: sgpc_*; local: *; };\n")
  target_link_options(sgpc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sgpc)
write_basic_package_version_file(sgpc-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS sgpc EXPORT sgpc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sgpc TYPE INCLUDE)
install(EXPORT sgpc NAMESPACE sgpc:: FILE sgpc-config.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sgpc-config-version.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/sgpc/models/weights/README.md TYPE DOC RENAME weights.md)

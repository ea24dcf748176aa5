add_library(sgpc_codecs STATIC columns.cpp nearby.cpp
  columns/clock.cpp columns/learned.cpp columns/levels.cpp columns/quick.cpp columns/swept.cpp columns/symbols.cpp
  octree/cells.cpp octree/folding.cpp octree/occupancy.cpp scan/rows.cpp scan/scan.cpp)
target_link_libraries(sgpc_codecs PUBLIC sgpc_common)

sgpc_module(_codecs sgpc_codecs codecs.cpp codecs_columns.cpp codecs_network.cpp codecs_octree.cpp codecs_scan.cpp)

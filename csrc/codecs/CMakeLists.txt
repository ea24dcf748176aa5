add_library(sgpc_codecs STATIC nearby.cpp numbers.cpp symbols.cpp 
  octree/cells.cpp octree/folding.cpp octree/occupancy.cpp scan/rows.cpp scan/scan.cpp)
target_link_libraries(sgpc_codecs PUBLIC sgpc_common)

sgpc_module(_codecs sgpc_codecs codecs.cpp codecs_columns.cpp codecs_network.cpp codecs_octree.cpp codecs_scan.cpp)

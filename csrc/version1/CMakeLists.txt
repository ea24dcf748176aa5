sgpc_sources(attributes.cpp columns.cpp fields.cpp nearby.cpp network.cpp numbers.cpp read_column.cpp version1.cpp
  columns/clock.cpp columns/learned.cpp columns/levels.cpp columns/quick.cpp columns/swept.cpp columns/symbols.cpp
  octree/cells.cpp octree/filling.cpp octree/folding.cpp octree/hints.cpp octree/occupancy.cpp octree/tree.cpp
  ordered/cartesian.cpp ordered/geometry.cpp ordered/group.cpp ordered/layout.cpp ordered/survey.cpp
  scan/parameters.cpp scan/rows.cpp scan/scan.cpp)

add_library(sgpc_codecs ALIAS sgpc_core)
sgpc_module(_codecs sgpc_core codecs.cpp codecs_columns.cpp codecs_network.cpp codecs_octree.cpp codecs_scan.cpp)

sgpc_sources(attributes.cpp columns.cpp fields.cpp network.cpp numbers.cpp version1.cpp
  columns/clock.lanes.cpp columns/learned.lanes.cpp columns/levels.lanes.cpp columns/quick.lanes.cpp
  columns/swept.lanes.cpp columns/symbols.lanes.cpp
  octree/cells.cpp octree/filling.cpp octree/folding.lanes.cpp octree/hints.cpp octree/occupancy.lanes.cpp octree/tree.cpp
  ordered/cartesian.cpp ordered/geometry.cpp ordered/group.cpp ordered/layout.cpp ordered/nearby.lanes.cpp ordered/survey.cpp
  scan/parameters.cpp scan/scan.lanes.cpp)

sgpc_sources(octree.cpp contents.cpp curve.cpp block_stats.cpp folding.cpp proposals.lanes.cpp reach.lanes.cpp divide.cpp
             estimate.cpp split.cpp)

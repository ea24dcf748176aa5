sgpc_sources(octree.cpp contents.cpp curve.cpp hints.cpp folding.cpp proposals.lanes.cpp reach.lanes.cpp divide.cpp
             guess.cpp split.cpp)

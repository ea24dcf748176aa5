sgpc_sources(bound.cpp cloud.cpp loops.lanes.cpp numbers.cpp points.cpp)

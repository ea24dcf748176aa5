sgpc_sources(chunk.cpp groups.cpp lattice.cpp loops.lanes.cpp narrowing.cpp patches.cpp paths.cpp time_order.cpp)

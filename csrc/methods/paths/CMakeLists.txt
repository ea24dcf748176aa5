sgpc_sources(beams.cpp chunk.cpp directions.cpp groups.cpp lattice.cpp loops.lanes.cpp narrowing.cpp origin.cpp
             patches.cpp paths.cpp settings.cpp time_order.cpp timing.cpp tracker.cpp two_lasers.cpp walk.lanes.cpp)

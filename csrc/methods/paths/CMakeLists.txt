sgpc_sources(aims.cpp beams.cpp chunk.cpp cues.cpp groups.cpp lattice.cpp loops.lanes.cpp narrowing.cpp patches.cpp origin.cpp paths.cpp
             settings.cpp time_order.cpp tracker.cpp two_lasers.cpp walk.lanes.cpp)

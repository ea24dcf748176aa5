sgpc_sources(keys.cpp level.cpp cells.cpp cells.lanes.cpp lattice.cpp grow.cpp occupancy.lanes.cpp tree.cpp
             links.cpp links.lanes.cpp shuffled.cpp)

sgpc_sources(keys.cpp level.cpp cells.cpp cells.lanes.cpp lattice.cpp occupancy.lanes.cpp tree.cpp links.lanes.cpp shuffled.cpp)

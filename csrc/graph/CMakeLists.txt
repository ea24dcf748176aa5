sgpc_sources(census.lanes.cpp describe.cpp fit.cpp ground.cpp lattice.cpp layers.cpp membership.cpp membership.lanes.cpp
  packing.cpp patches.cpp regions.cpp scene.cpp scene.lanes.cpp shapes.cpp storage.cpp voxels.lanes.cpp)

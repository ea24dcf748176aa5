sgpc_sources(census.cpp describe.cpp fit.cpp lattice.cpp layers.cpp membership.cpp membership.lanes.cpp packing.cpp
  patches.cpp scene.cpp scene.lanes.cpp shapes.cpp storage.cpp voxels.cpp)

sgpc_sources(amounts.cpp raster.cpp lane_network.lanes.cpp
  predictors/image.lanes.cpp predictors/ranges.lanes.cpp predictors/runs.lanes.cpp)

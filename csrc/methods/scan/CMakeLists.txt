sgpc_sources(calibration.cpp directions.lanes.cpp image.cpp jumble.cpp mask.cpp order.cpp ranges.cpp scan.cpp smoothing.lanes.cpp)

sgpc_sources(calibration.cpp directions.cpp image.cpp jumble.cpp mask.cpp order.cpp ranges.cpp scan.cpp smoothing.lanes.cpp)

sgpc_sources(calibration.cpp directions.lanes.cpp exact.cpp image.cpp jumble.cpp mask.cpp order.cpp precision.cpp ranges.cpp rotor.cpp scan.cpp shots.cpp smoothing.lanes.cpp)

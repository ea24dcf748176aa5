sgpc_sources(arithmetic.cpp bands.cpp calibrate.cpp even_firings.cpp excerpt.cpp firings.lanes.cpp firings_by_azimuth.cpp
             firings_by_order.cpp geometry.lanes.cpp is_scan.cpp joined_frames.cpp lasers.cpp motion.cpp mount.cpp
             range_unit.cpp rotor.cpp runs.cpp seams.cpp sensor.cpp tracks.cpp view.cpp)

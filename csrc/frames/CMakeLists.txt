sgpc_sources(bounds.cpp chunks.cpp decoder.cpp encoder.cpp split.cpp)

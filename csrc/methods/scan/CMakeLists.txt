sgpc_sources(scan.cpp)

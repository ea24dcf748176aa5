sgpc_sources(target.cpp)

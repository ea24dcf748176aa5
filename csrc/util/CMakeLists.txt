sgpc_sources(memory_pool.cpp target.cpp)

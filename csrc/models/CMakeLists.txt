sgpc_sources(json.cpp model.cpp sha256.cpp)

sgpc_sources(catalogue.cpp crc32.cpp header.cpp records.cpp schemas.cpp summary.cpp values.cpp)

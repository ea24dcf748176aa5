sgpc_sources(sensor.cpp)

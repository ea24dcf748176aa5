sgpc_sources(attributes.cpp column.cpp field.cpp)

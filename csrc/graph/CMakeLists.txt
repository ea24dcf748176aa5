add_library(sgpc_graph STATIC assign.cpp fit.cpp layers.cpp patches.cpp shapes.cpp voxels.cpp)
target_link_libraries(sgpc_graph PUBLIC sgpc_common)
sgpc_module(_graph sgpc_graph graph.cpp)

add_library(sgpc_codecs STATIC numbers.cpp symbols.cpp)
target_link_libraries(sgpc_codecs PUBLIC sgpc_common)

sgpc_module(_codecs sgpc_codecs codecs.cpp codecs_columns.cpp)

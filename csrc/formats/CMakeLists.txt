add_library(sgpc_formats STATIC format_rows.cpp parse_rows.cpp)
target_link_libraries(sgpc_formats PUBLIC sgpc_common)
sgpc_module(_formats sgpc_formats formats.cpp)

sgpc_sources(ordered.cpp scan_form.cpp)

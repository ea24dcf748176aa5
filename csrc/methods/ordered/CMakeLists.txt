sgpc_sources(image_form.cpp ordered.cpp pinhole.cpp scan_form.cpp tree_form.cpp)

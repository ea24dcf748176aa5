sgpc_module(_core sgpc_core core.cpp clouds.cpp container.cpp frames.cpp graph.cpp header.cpp tables.cpp)
if(SGPC_PYTHON)
  # Conversions need no more, and compile in half the time.
  target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" src/*.cc src/*.cu)
sluice_add_plugin(Jit SOURCES ${sources} LINK nlohmann_json::nlohmann_json ZLIB::ZLIB)

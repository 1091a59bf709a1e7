file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" src/modules/*.cc src/writer/*.cc)

# All that needs no module class, so that tests can link it.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     src/files/*.cc src/events/*.cc src/csv/*.cc src/columnar/*.cc src/tools/*.cc)
add_library(sluice_tables STATIC ${sources})
target_link_libraries(sluice_tables PUBLIC Sluice::Core PkgConfig::isal ZLIB::ZLIB nlohmann_json::nlohmann_json
                      PRIVATE FastFloat::fast_float)
sluice_compile_options(sluice_tables)

sluice_add_plugin(IO SOURCES ${modules} LINK sluice_tables)

include("${PROJECT_SOURCE_DIR}/cmake/SluiceArrow.cmake")
if(TARGET sluice_arrow)
  pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
  file(GLOB bridge CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" src/arrow/*.cc src/root/*.cc
       src/files/HostPool.cc src/files/OrderedTasks.cc)
  sluice_add_bridge(Arrow ${bridge} LINK sluice_arrow PkgConfig::isal PkgConfig::lzma nlohmann_json::nlohmann_json
                    RPATH "${installed_arrow_folder}")
else()
  message(STATUS "Arrow and Parquet are left out: they need pyarrow, or Arrow's own packages")
endif()

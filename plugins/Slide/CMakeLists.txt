pkg_check_modules(slide_libraries QUIET IMPORTED_TARGET libtiff-4>=4.5 libjpeg libopenjp2 blosc libzstd)
if(NOT slide_libraries_FOUND)
  message(STATUS "Slides are left out: they need libtiff 4.5, libjpeg, OpenJPEG, c-blosc and Zstandard")
  sluice_add_plugin(Slide SOURCES src/modules/LeftOut.cc)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc src/*.cu)
list(FILTER sources EXCLUDE REGEX "/LeftOut\\.cc$")
if(SKBUILD)
  # From sluice/_native/lib/sluice.
  set(SLUICE_OPENSLIDE_WHEEL ../../../../openslide_bin)
endif()
set_source_files_properties(src/openslide/Library.cc PROPERTIES
  COMPILE_DEFINITIONS SLUICE_OPENSLIDE_WHEEL="${SLUICE_OPENSLIDE_WHEEL}")
sluice_add_plugin(Slide SOURCES ${sources}
                  LINK PkgConfig::slide_libraries PkgConfig::isal ZLIB::ZLIB nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

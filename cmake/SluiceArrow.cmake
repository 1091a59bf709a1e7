# Makes the target sluice_arrow, from the package pyarrow or else from Arrow's own packages, if either is there.

set(pyarrow "${SLUICE_PYARROW}")
set(installed_arrow_folder "${pyarrow}")
if(SKBUILD)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.get_library_dirs()[0])"
                  OUTPUT_VARIABLE pyarrow OUTPUT_STRIP_TRAILING_WHITESPACE)
  # From sluice/_native/lib/sluice/bridges.
  set(installed_arrow_folder "$ORIGIN/../../../../../pyarrow")
endif()

file(GLOB arrow_libraries "${pyarrow}/libarrow.so.*" "${pyarrow}/libparquet.so.*")
if(pyarrow AND arrow_libraries)
  add_library(sluice_arrow INTERFACE)
  target_include_directories(sluice_arrow SYSTEM INTERFACE "${pyarrow}/include")
  target_link_libraries(sluice_arrow INTERFACE ${arrow_libraries})
  return()
endif()

find_package(Parquet QUIET CONFIG)
if(TARGET Parquet::parquet_shared AND Parquet_VERSION VERSION_GREATER_EQUAL 27)
  add_library(sluice_arrow INTERFACE)
  target_link_libraries(sluice_arrow INTERFACE Parquet::parquet_shared)
endif()

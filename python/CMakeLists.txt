find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The headers of Arrow's C interface and of DLPack, which need no library. Both pyarrow and Arrow's own packages have them.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.get_include())"
                OUTPUT_VARIABLE pyarrow_headers OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(abi_headers arrow/c/dlpack_abi.h HINTS "${SLUICE_PYARROW}/include" "${pyarrow_headers}" NO_DEFAULT_PATH NO_CACHE)
if(NOT abi_headers)
  find_package(Arrow QUIET CONFIG)
  if(NOT TARGET Arrow::arrow_shared)
    message(FATAL_ERROR "The Python package needs Arrow's headers: install pyarrow for ${Python_EXECUTABLE}, or set SLUICE_PYARROW")
  endif()
  get_target_property(abi_headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cc src/*.cu)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
sluice_compile_options(_core)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Shapes of 64 axes are then copied by memcpy. The generic `rep movsq` is slow to start, on Intel's processors too.
  target_compile_options(_core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-mtune=znver2>)
endif()
target_compile_definitions(_core PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
target_include_directories(_core SYSTEM PRIVATE ${abi_headers})
target_link_libraries(_core PRIVATE Sluice::Core)
add_dependencies(_core sluice_program)

# In a wheel the whole installed tree lies in the package's folder _native.
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/_native/${CMAKE_INSTALL_LIBDIR}" INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  install(TARGETS _core DESTINATION "${SKBUILD_PLATLIB_DIR}/sluice")
  return()
endif()

# Otherwise links make the same package in the build folder, for PYTHONPATH.
set(package "${PROJECT_BINARY_DIR}/python/package/sluice")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}/_native/share/sluice")
file(CREATE_LINK "${PROJECT_BINARY_DIR}/bin" "${package}/_native/bin" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/config" "${package}/_native/share/sluice/config" SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS sluice/*.py sluice/*.pyi)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()

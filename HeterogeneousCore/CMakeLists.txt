file(GLOB core_sources CONFIGURE_DEPENDS
     Utilities/src/*.cc Device/src/*.cc Device/src/cpu/*.cc Device/src/emulated/*.cc Memory/src/*.cc
     Launch/src/*.cc Launch/src/*.cu Launch/src/watch/*.cc Table/src/*.cc Table/src/*.cu Framework/src/*/*.cc Jit/src/*.cc Jit/src/expression/*.cc
     Jit/src/lists/*.cc Jit/src/analysis/*.cc)

# A build takes the folders of one back end of GPUs, and from the folders none what that one lacks.
set(without_cuda Device/src/none/NoCudaDriver.cc Launch/src/none/NoCudaSort.cc)
if(SLUICE_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS Device/src/cuda/*.cc Device/src/cuda/*.cu Device/src/cuda/driver/*.cc
       Launch/src/cuda/*.cu Jit/src/cuda/*.cc)
  set(architectures sm_90)
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+")
    set(architectures sm_${CMAKE_MATCH_0})
  endif()
elseif(SLUICE_HIP)
  file(GLOB gpu_sources CONFIGURE_DEPENDS Device/src/cuda/*.cc Device/src/cuda/*.cu Device/src/hip/*.cc Jit/src/hip/*.cc)
  set_source_files_properties(${gpu_sources} PROPERTIES
    COMPILE_DEFINITIONS "SLUICE_HIP_RUNTIME;__HIP_PLATFORM_AMD__" COMPILE_OPTIONS "-idirafter${SLUICE_HIP_HEADERS}")
  list(APPEND gpu_sources ${without_cuda})
  set(architectures ${SLUICE_HIP_ARCHITECTURES})
elseif(SLUICE_SYCL)
  file(GLOB gpu_sources CONFIGURE_DEPENDS Device/src/sycl/*.cu Jit/src/sycl/*.cc)
  list(APPEND gpu_sources ${without_cuda} Device/src/none/NoCapture.cc)
else()
  file(GLOB gpu_sources CONFIGURE_DEPENDS */src/none/*.cc)
endif()
get_property(exact_flags GLOBAL PROPERTY SLUICE_EXACT_DEVICE_FLAGS)
string(JOIN "\",\"" exact_flags ${exact_flags})
string(JOIN "\",\"" architectures ${architectures})
set_property(SOURCE Jit/src/cuda/CudaCompiler.cc Jit/src/hip/HipCompiler.cc Jit/src/sycl/SyclCompiler.cc APPEND PROPERTY
  COMPILE_DEFINITIONS SLUICE_ARCHITECTURES="${architectures}" SLUICE_DEVICE_FLAGS="${exact_flags}"
                      SLUICE_BUILT_WITH="${SLUICE_DEVICE_COMPILER}")

# Code that is compiled at run time has element kernels only, and no random streams.
file(GLOB embedded_headers CONFIGURE_DEPENDS
     Utilities/interface/Export.h Kernel/interface/*.h Kernel/interface/detail/*.h Device/interface/detail/Grid.h
     Jit/src/embedded/*.h)
list(FILTER embedded_headers EXCLUDE REGEX "/(HostPhase|Orders|Random|Reducers|ReduceTree|Shuffle|Strip|Team[A-Za-z]*|UnqualifiedMath|Values)\\.h$")
set(embedder "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake")
add_custom_command(OUTPUT EmbeddedHeaders.cc DEPENDS ${embedded_headers} "${embedder}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DHEADERS=${embedded_headers}"
          -DOUTPUT=EmbeddedHeaders.cc -P "${embedder}")

add_library(sluice_core SHARED ${core_sources} ${gpu_sources} "${CMAKE_CURRENT_BINARY_DIR}/EmbeddedHeaders.cc")
add_library(Sluice::Core ALIAS sluice_core)
set_target_properties(sluice_core PROPERTIES OUTPUT_NAME sluice EXPORT_NAME Core)
sluice_compile_options(sluice_core)
target_include_directories(sluice_core PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
# Boost 1.74 and fmt 9 assume that nvcc lacks these features, and then do not compile.
target_compile_definitions(sluice_core PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:BOOST_PP_VARIADICS=1;FMT_USE_CONSTEXPR=1>")
target_link_libraries(sluice_core
  PUBLIC Boost::headers fmt::fmt
  PRIVATE TBB::tbb PkgConfig::hwloc tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json Threads::Threads
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_compile_definitions(sluice_core PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
if(SKBUILD)
  # From sluice/_native/lib.
  set(SLUICE_NVIDIA_WHEELS ../../../nvidia)
endif()
set_source_files_properties(Device/src/NvidiaLibrary.cc PROPERTIES
  COMPILE_DEFINITIONS SLUICE_NVIDIA_WHEELS="${SLUICE_NVIDIA_WHEELS}")
# The functions and flags of watched builds, for the hooks and for code that is compiled at run time.
get_property(unary GLOBAL PROPERTY SLUICE_INEXACT_UNARY)
get_property(binary GLOBAL PROPERTY SLUICE_INEXACT_BINARY)
get_property(watch_flags GLOBAL PROPERTY SLUICE_WATCH_COMPILE_FLAGS)
get_property(watch_link_flag GLOBAL PROPERTY SLUICE_WATCH_LINK_FLAG)
list(TRANSFORM unary REPLACE ".+" "SLUICE_UNARY_HOOKS(\\0)")
list(TRANSFORM binary REPLACE ".+" "SLUICE_BINARY_HOOKS(\\0)")
string(JOIN "\n" hooks ${unary} ${binary})
string(JOIN "\", \"" watch_flags ${watch_flags})
file(CONFIGURE OUTPUT generated/WatchedFunctions.h CONTENT "@hooks@\n" @ONLY)
file(CONFIGURE OUTPUT generated/WatchedFlags.h @ONLY
     CONTENT "#define SLUICE_WATCH_FLAGS \"@watch_flags@\"\n#define SLUICE_WATCH_LINK_FLAG \"@watch_link_flag@\"\n")
target_include_directories(sluice_core PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Each watched access reads a thread-local variable. The definition keeps the file out of the unity build.
  set_source_files_properties(Launch/src/watch/Hooks.cc PROPERTIES
    COMPILE_OPTIONS -mtls-dialect=gnu2 COMPILE_DEFINITIONS SLUICE_HOOKS)
endif()
# Calls inside the library are on the path of every event, and need not go through the PLT.
target_compile_options(sluice_core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
target_link_options(sluice_core PRIVATE LINKER:-Bsymbolic-functions)
# With gcc's libbacktrace, the origin of a leak has names and lines even for hidden functions.
find_file(SLUICE_BACKTRACE_HEADER backtrace.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH
          NO_CMAKE_FIND_ROOT_PATH)
find_library(SLUICE_BACKTRACE_LIBRARY backtrace PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH
             NO_CMAKE_FIND_ROOT_PATH)
if(SLUICE_BACKTRACE_HEADER AND SLUICE_BACKTRACE_LIBRARY)
  set_source_files_properties(Memory/src/TrackingAdaptor.cc PROPERTIES COMPILE_DEFINITIONS
    "BOOST_STACKTRACE_USE_BACKTRACE;BOOST_STACKTRACE_BACKTRACE_INCLUDE_FILE=\"${SLUICE_BACKTRACE_HEADER}\"")
  target_link_libraries(sluice_core PRIVATE "${SLUICE_BACKTRACE_LIBRARY}")
  target_link_options(sluice_core PRIVATE LINKER:--exclude-libs,libbacktrace.a)
endif()
if(SLUICE_SANITIZE MATCHES thread)
  set_source_files_properties(Utilities/src/Tasks.cc PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS SLUICE_THREAD_SANITIZER)
endif()
if(SLUICE_CUDA)
  target_compile_definitions(sluice_core INTERFACE LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)
  # An outside project may lack the toolkit, so the package adds this only where it is found.
  target_link_libraries(sluice_core PUBLIC "$<BUILD_INTERFACE:CUDA::cudart>")
elseif(SLUICE_HIP OR SLUICE_SYCL)
  target_link_libraries(sluice_core PUBLIC "${SLUICE_DEVICE_RUNTIME}")
  # The runtime may bring a newer C++ library than the compiler's, which the linker does not look at.
  target_link_options(sluice_core PUBLIC LINKER:--allow-shlib-undefined)
endif()
if(SLUICE_HIP)
  cmake_path(GET SLUICE_DEVICE_RUNTIME PARENT_PATH hip_libraries)
  find_library(SLUICE_HIPRTC hiprtc HINTS "${hip_libraries}" REQUIRED)
  target_link_libraries(sluice_core PRIVATE "${SLUICE_HIPRTC}")
endif()

# For programs that want only resources, queues and containers. They run no event loop, and load no plugin.
add_library(sluice_memory INTERFACE)
add_library(Sluice::Memory ALIAS sluice_memory)
set_target_properties(sluice_memory PROPERTIES EXPORT_NAME Memory)
target_link_libraries(sluice_memory INTERFACE sluice_core)

file(GLOB cli_sources CONFIGURE_DEPENDS Cli/src/*.cc)
add_executable(sluice ${cli_sources})
sluice_compile_options(sluice)
target_compile_definitions(sluice PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sluice PRIVATE Sluice::Core CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(sluice_program sluice)

# What `sluice new` writes.
file(GLOB template_files CONFIGURE_DEPENDS Cli/template/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template_files})
set(template "")
foreach(file IN LISTS template_files)
  file(READ "${file}" text)
  cmake_path(GET file STEM LAST_ONLY name)
  string(APPEND template "    {\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/ProjectTemplate.h @ONLY
     CONTENT "constexpr std::pair<char const*, char const*> project_template[] = {\n@template@};\n")
target_include_directories(sluice PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

if(SLUICE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND AND SLUICE_MPI)
  sluice_add_bridge(MPI Cli/src/mpi/MpiRanks.cc LINK MPI::MPI_CXX)
endif()

add_executable(allocators allocators/SluiceContenders.cc allocators/Trace.cc allocators/main.cc)
sluice_compile_options(allocators)
target_link_libraries(allocators PRIVATE Sluice::Memory Threads::Threads nlohmann_json::nlohmann_json)

add_executable(jit_timing jit_programs/main.cu)
sluice_compile_options(jit_timing)
target_link_libraries(jit_timing PRIVATE Sluice::Core)
sluice_add_plugin(JitBenchmark SOURCES jit_programs/AheadOfTime.cu FOLDER "${PROJECT_BINARY_DIR}/lib")
add_dependencies(jit_timing sluice_plugin_JitBenchmark)
sluice_add_plugin(SlideBenchmark SOURCES slide_programs/TakeTiles.cc FOLDER "${PROJECT_BINARY_DIR}/lib")

add_executable(rerun rerun/main.cu)
sluice_compile_options(rerun)
target_link_libraries(rerun PRIVATE Sluice::Core)

# A baseline that uses nothing of Sluice's, with one source for CUDA.
function(add_baseline name cuda_source)
  add_executable(${name} ${name}/main.cc)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE Threads::Threads nlohmann_json::nlohmann_json)
  if(SLUICE_CUDA)
    target_sources(${name} PRIVATE ${name}/cuda/${cuda_source})
    target_compile_definitions(${name} PRIVATE WITH_CUDA)
    target_link_libraries(${name} PRIVATE CUDA::cudart)
  endif()
  sluice_compile_options(${name})
endfunction()

add_baseline(flat_chain CudaLane.cu)
add_baseline(read_blocks CudaDestination.cc)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_executable(triad triad_programs/OpenMp.cc triad_programs/main.cu)
  if(SLUICE_CUDA)
    target_sources(triad PRIVATE triad_programs/cuda/Native.cu)
    target_compile_definitions(triad PRIVATE WITH_CUDA)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Sluice's kernels choose it at run time.
    set_source_files_properties(triad_programs/OpenMp.cc PROPERTIES COMPILE_OPTIONS -mavx2)
  endif()
  sluice_compile_options(triad)
  target_link_libraries(triad PRIVATE Sluice::Memory OpenMP::OpenMP_CXX)

  # The peer gets all that this processor has, which Sluice's own flags would take from it.
  add_library(openmp_loops STATIC small_programs/OpenMp.cc)
  target_include_directories(openmp_loops PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(openmp_loops PRIVATE -O3 -march=native)
  target_link_libraries(openmp_loops PRIVATE OpenMP::OpenMP_CXX)
  add_executable(small_kernels small_programs/main.cu)
  sluice_compile_options(small_kernels)
  target_link_libraries(small_kernels PRIVATE Sluice::Memory openmp_loops)
endif()

if(NOT SLUICE_CUDA)
  return()
endif()
target_sources(allocators PRIVATE allocators/cuda/CudaContenders.cc)
target_compile_definitions(allocators PRIVATE WITH_CUDA)

set(SLUICE_RMM_WHEELS "" CACHE PATH "Where librmm and rapids-logger are installed, for the memory benchmark")
if(SLUICE_RMM_WHEELS)
  set(rmm "${SLUICE_RMM_WHEELS}/librmm")
  set(logger "${SLUICE_RMM_WHEELS}/rapids_logger")
  target_sources(allocators PRIVATE allocators/rmm/RmmContender.cc)
  target_compile_definitions(allocators PRIVATE WITH_RMM)
  target_include_directories(allocators SYSTEM BEFORE PRIVATE "${rmm}/include/rapids" "${rmm}/include" "${logger}/include")
  target_link_libraries(allocators PRIVATE "${rmm}/lib64/librmm.so" "${logger}/lib64/librapids_logger.so")
  # librmm does not look where the other wheel lies, so the program must load that library itself.
  target_link_options(allocators PRIVATE LINKER:--no-as-needed)
endif()

add_executable(algorithms algorithms_programs/cuda/Cub.cu algorithms_programs/cuda/main.cu)
sluice_compile_options(algorithms)
target_link_libraries(algorithms PRIVATE Sluice::Memory)

add_executable(chain_baselines chain_baselines/AddOne.cu chain_baselines/Lane.cc chain_baselines/Measurement.cc
                               chain_baselines/Workload.cc chain_baselines/main.cc)
target_compile_features(chain_baselines PRIVATE cxx_std_20)
target_compile_options(chain_baselines PRIVATE -O3)
target_link_libraries(chain_baselines PRIVATE CUDA::cudart Threads::Threads nlohmann_json::nlohmann_json)
set_target_properties(chain_baselines PROPERTIES CUDA_RUNTIME_LIBRARY Shared
                                                 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")

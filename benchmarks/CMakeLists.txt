add_executable(allocators allocators/SluiceContenders.cc allocators/Trace.cc allocators/main.cc)
sluice_compile_options(allocators)
target_link_libraries(allocators PRIVATE Sluice::Memory Threads::Threads nlohmann_json::nlohmann_json)

add_executable(jit_timing jit_programs/main.cu)
sluice_compile_options(jit_timing)
target_link_libraries(jit_timing PRIVATE Sluice::Core)
sluice_add_plugin(JitBenchmark SOURCES jit_programs/AheadOfTime.cu FOLDER "${PROJECT_BINARY_DIR}/lib")
add_dependencies(jit_timing sluice_plugin_JitBenchmark)
sluice_add_plugin(IoBenchmark SOURCES io_programs/CheckHits.cc FOLDER "${PROJECT_BINARY_DIR}/lib")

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

add_executable(chain_baselines chain_baselines/AddOne.cu chain_baselines/Lane.cc chain_baselines/Measurement.cc
                               chain_baselines/Workload.cc chain_baselines/main.cc)
target_compile_features(chain_baselines PRIVATE cxx_std_20)
target_compile_options(chain_baselines PRIVATE -O3)
target_link_libraries(chain_baselines PRIVATE CUDA::cudart Threads::Threads nlohmann_json::nlohmann_json)
set_target_properties(chain_baselines PROPERTIES CUDA_RUNTIME_LIBRARY Shared
                                                 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")

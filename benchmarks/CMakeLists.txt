find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(chain_baselines chain_baselines/AddOne.cu chain_baselines/Lane.cc chain_baselines/Measurement.cc
                               chain_baselines/Workload.cc chain_baselines/main.cc)
target_compile_features(chain_baselines PRIVATE cxx_std_20)
target_compile_options(chain_baselines PRIVATE -O3)
target_link_libraries(chain_baselines PRIVATE CUDA::cudart Threads::Threads nlohmann_json::nlohmann_json)
set_target_properties(chain_baselines PROPERTIES CUDA_RUNTIME_LIBRARY Shared
                                                 RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")

if(SLUICE_CUDA)
  add_executable(broken_kernels BrokenKernels.cu)
  set_target_properties(broken_kernels PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
endif()

# Chooses the device compiler of a build: nvcc, or on request one for HIP or SYCL.
#
# CMake has no language for SYCL, and wants a whole ROCm for HIP. So for those two a .cu file counts as C++, and the
# launcher compile-device.sh hands it to SLUICE_DEVICE_COMPILER. All other files keep the project's own compiler.
# The installed package reads this too, with the settings of Sluice's build as the defaults.

option(SLUICE_HIP "Compile kernels for the hip back end, in place of cuda" OFF)
option(SLUICE_SYCL "Compile kernels for the sycl back end, in place of cuda" OFF)
if(SLUICE_HIP AND SLUICE_SYCL)
  message(FATAL_ERROR "A build has one device compiler, so choose SLUICE_HIP or SLUICE_SYCL")
endif()
if(NOT SLUICE_HIP AND NOT SLUICE_SYCL)
  include("${CMAKE_CURRENT_LIST_DIR}/SluiceCuda.cmake")
  return()
endif()
set(SLUICE_CUDA OFF)

if(SLUICE_HIP)
  set(rocm HINTS ENV ROCM_PATH PATHS /opt/rocm)
  find_program(SLUICE_DEVICE_COMPILER NAMES amdclang++ clang++-19 clang++ ${rocm} PATH_SUFFIXES bin llvm/bin REQUIRED)
  find_path(SLUICE_HIP_HEADERS hip/hip_runtime.h ${rocm} PATH_SUFFIXES include REQUIRED)
  find_path(SLUICE_HIP_BITCODE ocml.bc ${rocm} PATH_SUFFIXES amdgcn/bitcode lib/amdgcn/bitcode REQUIRED)
  find_library(SLUICE_DEVICE_RUNTIME amdhip64 ${rocm} PATH_SUFFIXES lib REQUIRED)
  set(SLUICE_HIP_ARCHITECTURES "gfx90a;gfx942;gfx1100" CACHE STRING "AMD GPU architectures to compile for")

  set(exact -ffp-contract=off -fno-fast-math -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero)
  list(JOIN SLUICE_HIP_ARCHITECTURES "," architectures)
  cmake_path(GET SLUICE_HIP_HEADERS PARENT_PATH hip_root)
  set(flags --offload-arch=${architectures} "--rocm-path=${hip_root}" "--rocm-device-lib-path=${SLUICE_HIP_BITCODE}"
            "-include${CMAKE_CURRENT_LIST_DIR}/hip-guides.h"
            # clang finds fault with the stable_sort of g++ 12.
            -Wno-deprecated-declarations)
  set(kind hip)
else()
  find_program(SLUICE_DEVICE_COMPILER NAMES icpx HINTS ENV CMPLR_ROOT PATH_SUFFIXES bin REQUIRED)
  cmake_path(GET SLUICE_DEVICE_COMPILER PARENT_PATH compiler_folder)
  find_library(SLUICE_DEVICE_RUNTIME sycl HINTS "${compiler_folder}/../lib" REQUIRED)

  # By default icpx has fast-math. Its early optimisations turn comparisons into tests of a float's class, which it then
  # translates wrongly for negative subnormals. The device's own compiler optimises in their place.
  set(exact -fp-model=precise -ffp-contract=off -fno-math-errno -foffload-fp32-prec-div -foffload-fp32-prec-sqrt
            -fno-sycl-early-optimizations)
  set(flags -fsycl -fsycl-device-code-split=per_kernel -fno-sycl-instrument-device-code -no-intel-lib
            -Wno-overriding-option -Wno-recommended-option)
  set(kind sycl)
endif()

set_property(GLOBAL PROPERTY SLUICE_EXACT_DEVICE_FLAGS ${exact})
set_property(GLOBAL PROPERTY SLUICE_DEVICE_LAUNCHER
  bash "${CMAKE_CURRENT_LIST_DIR}/compile-device.sh" ${kind} "${SLUICE_DEVICE_COMPILER}" "${CMAKE_CXX_COMPILER}" ${flags} ${exact} --)

# Turns CUDA on if there is an nvcc, and chooses the architecture.

if(NOT DEFINED SLUICE_CUDA OR SLUICE_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER AND NOT DEFINED SLUICE_CUDA)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
    if(nvcc_banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(nvcc_is_usable ON)
    else()
      message(WARNING "${CMAKE_CUDA_COMPILER} is older than CUDA 12 and lacks C++20, so the cuda back end is left out")
    endif()
  endif()
endif()
option(SLUICE_CUDA "Build the cuda back end" ${nvcc_is_usable})
if(NOT SLUICE_CUDA)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  if(NOT status EQUAL 0 OR NOT architectures)
    set(architectures 90)
  endif()
  list(TRANSFORM architectures REPLACE "\\." "")
  list(REMOVE_DUPLICATES architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures to compile for")
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These do not know that nvcc 12 has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit 12 REQUIRED)

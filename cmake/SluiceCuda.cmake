# Turns CUDA on if there is an nvcc, and chooses the architecture.
# The installed package reads this too, and first sets Sluice_CUDA_VERSION and Sluice_CUDA_ARCHITECTURES.

function(sluice_find_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  if(NOT status EQUAL 0 OR NOT architectures)
    set(architectures 90)
  endif()
  list(TRANSFORM architectures REPLACE "\\." "")
  list(REMOVE_DUPLICATES architectures)
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()

if(NOT DEFINED SLUICE_CUDA OR SLUICE_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER AND NOT DEFINED SLUICE_CUDA)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
    if(NOT nvcc_banner MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
      message(WARNING "${CMAKE_CUDA_COMPILER} is older than CUDA 12 and lacks C++20, so the cuda back end is left out")
    elseif(Sluice_CUDA_VERSION AND NOT CMAKE_MATCH_1 EQUAL Sluice_CUDA_VERSION)
      message(WARNING "Sluice needs the nvcc of CUDA ${Sluice_CUDA_VERSION}, so ${CMAKE_CUDA_COMPILER} is not used")
    else()
      set(nvcc_is_usable ON)
    endif()
  endif()
endif()
option(SLUICE_CUDA "Compile kernels for the cuda back end" ${nvcc_is_usable})
if(NOT SLUICE_CUDA)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  if(NOT Sluice_CUDA_ARCHITECTURES)
    sluice_find_architectures(Sluice_CUDA_ARCHITECTURES)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${Sluice_CUDA_ARCHITECTURES}" CACHE STRING "GPU architectures to compile for")
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These do not know that nvcc 12 has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit 12 REQUIRED)

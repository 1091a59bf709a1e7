# A project of its own, so that the peer gets its own flags and none of Sluice's. scripts/benchmark builds it.
cmake_minimum_required(VERSION 3.22)
project(CluesteringBenchmark LANGUAGES CXX)

set(CLUESTERING_SOURCE "" CACHE PATH "Unpacked source of CLUEstering")
set(ALPAKA_SOURCE "" CACHE PATH "Unpacked source of alpaka")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_path(BOOST_HEADERS boost/predef.h REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)

file(STRINGS "${CLUESTERING_SOURCE}/PKG-INFO" version REGEX "^Version: " LIMIT_COUNT 1)
string(REPLACE "Version: " "" version "${version}")

# CLUEstering's own release flags, but for -march=native: the programs must run on other machines too.
set(CMAKE_BUILD_TYPE Release)
add_compile_options(-funroll-loops -funsafe-math-optimizations -ftree-vectorize)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v3)
endif()

add_library(driver OBJECT Event.cc Layout.cc main.cc)
target_compile_definitions(driver PRIVATE CLUESTERING_VERSION="${version}")
target_link_libraries(driver PUBLIC nlohmann_json::nlohmann_json Threads::Threads)

# CLUEstering fixes its back end at compile time, so each has a program of its own.
function(add_peer name backend_macro)
  add_executable(${name} ClusterCounter.cc)
  target_include_directories(${name} SYSTEM PRIVATE "${CLUESTERING_SOURCE}/include" "${ALPAKA_SOURCE}/include"
                                                    "${BOOST_HEADERS}")
  target_compile_definitions(${name} PRIVATE ALPAKA_HOST_ONLY ALPAKA_HAS_STD_ATOMIC_REF ${backend_macro})
  target_link_libraries(${name} PRIVATE driver ${ARGN})
endfunction()

add_peer(cluestering_serial ALPAKA_ACC_CPU_B_SEQ_T_SEQ_ENABLED)
add_peer(cluestering_openmp ALPAKA_ACC_CPU_B_OMP2_T_SEQ_ENABLED OpenMP::OpenMP_CXX)
# clang-tidy sees the same source in the serial program, and clang rejects alpaka's OpenMP atomics.
set_target_properties(cluestering_openmp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# CLUEstering's Python package, as it is. Its extension has hundreds of variants; only those for float32 in two or
# three dimensions and a flat kernel are compiled.
find_package(Python COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()
set(package "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python/CLUEstering")
file(COPY "${CLUESTERING_SOURCE}/CLUEstering/" DESTINATION "${package}" PATTERN Run.hpp EXCLUDE
                                                                        PATTERN binding_cpu.cpp EXCLUDE)
function(copy_without file pattern)
  file(READ "${CLUESTERING_SOURCE}/CLUEstering/BindingModules/${file}" text)
  string(REGEX REPLACE "${pattern}" "" text "${text}")
  file(GENERATE OUTPUT "${package}/BindingModules/${file}" CONTENT "${text}")
endfunction()
copy_without(Run.hpp "dispatch.template operator..<([14-9]|10)>..")
copy_without(serial/binding_cpu.cpp "m.def[^\n]*mainRun<(double|float, clue::[EG])[^\n]*")

add_custom_target(python_package)
function(add_extension name source)
  Python_add_library(${name} MODULE WITH_SOABI EXCLUDE_FROM_ALL "${package}/BindingModules/${source}")
  target_include_directories(${name} SYSTEM PRIVATE "${CLUESTERING_SOURCE}/include" "${ALPAKA_SOURCE}/include"
                                                    "${CLUESTERING_SOURCE}/extern/pybind11/include" "${BOOST_HEADERS}")
  target_compile_definitions(${name} PRIVATE ALPAKA_HOST_ONLY ALPAKA_HAS_STD_ATOMIC_REF ALPAKA_ACC_CPU_B_SEQ_T_SEQ_ENABLED)
  target_compile_options(${name} PRIVATE -include "${CMAKE_CURRENT_SOURCE_DIR}/AlpakaCompatibility.h")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}/lib" EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(python_package ${name})
endfunction()
add_extension(CLUE_Convolutional_Kernels binding_kernels.cpp)
add_extension(CLUE_CPU_Serial serial/binding_cpu.cpp)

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

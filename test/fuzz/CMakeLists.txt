# A project of its own, since libFuzzer needs clang. Only the reader is instrumented; the rest is the usual build's.
cmake_minimum_required(VERSION 3.22)
project(SluiceFuzz LANGUAGES CXX)

set(SLUICE_BUILD "" CACHE PATH "The usual build folder")
set(CMAKE_CXX_STANDARD 20)
set(root "${PROJECT_SOURCE_DIR}/../..")
foreach(package FastFloat fmt nlohmann_json PkgConfig ZLIB)
  find_package(${package} REQUIRED)
endforeach()
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

set(io "${root}/plugins/IO/src")
file(GLOB sources CONFIGURE_DEPENDS "${io}/csv/*.cc" "${io}/events/*.cc" "${io}/files/*Stream.cc")
add_executable(fuzz_csv Csv.cc ${sources})
target_include_directories(fuzz_csv PRIVATE "${root}")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -fno-sanitize=vptr)
target_compile_options(fuzz_csv PRIVATE ${sanitizers} -O1 -g1)
# The archive joins several sources in each object, so it repeats some of these. The first definition wins.
target_link_options(fuzz_csv PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
target_link_libraries(fuzz_csv PRIVATE "${SLUICE_BUILD}/plugins/IO/libsluice_tables.a" "${SLUICE_BUILD}/lib/libsluice.so"
                      FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json PkgConfig::isal ZLIB::ZLIB)

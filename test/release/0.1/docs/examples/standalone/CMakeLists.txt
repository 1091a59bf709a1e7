cmake_minimum_required(VERSION 3.22)
project(Standalone LANGUAGES CXX)
find_package(Sluice 0.1 REQUIRED)

add_executable(standalone standalone.cu)
target_link_libraries(standalone PRIVATE Sluice::Memory)
sluice_compile_options(standalone)

cmake_minimum_required(VERSION 3.22)
project(Detector LANGUAGES CXX)
find_package(Sluice 0.1 REQUIRED)

sluice_add_plugin(Detector SOURCES RawReader.cc PedestalFile.cc Unpack.cu NativeCharge.cu MergedCharge.cu)

add_executable(unit_test unit_test.cc)
target_link_libraries(unit_test PRIVATE Sluice::Core)
sluice_compile_options(unit_test)

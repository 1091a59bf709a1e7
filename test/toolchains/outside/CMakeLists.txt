cmake_minimum_required(VERSION 3.22)
project(Outside CXX)
find_package(Sluice REQUIRED)
sluice_add_plugin(Outside SOURCES Affine.cu ../../../docs/examples/NativeCopy.cu)

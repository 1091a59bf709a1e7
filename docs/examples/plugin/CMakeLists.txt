cmake_minimum_required(VERSION 3.22)
project(Calibration LANGUAGES CXX)
find_package(Sluice 0.1 REQUIRED)

sluice_add_plugin(Calibration SOURCES ../Calibrate.cu)

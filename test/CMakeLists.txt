find_package(Catch2 REQUIRED)

# What is slow to compile here is Catch2, not the code under test. nvcc's own -O3 would win over -Xcompiler.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
string(REPLACE -O3 -O0 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

file(GLOB test_sources CONFIGURE_DEPENDS support/*.cc HeterogeneousCore/*/*.cc HeterogeneousCore/*/*.cu
     DataFormats/*/*.cc DataFormats/*/*.cu plugins/*/*.cc)
add_executable(sluice_tests ${test_sources})
sluice_compile_options(sluice_tests)
set_source_files_properties(support/main.cc PROPERTIES COMPILE_DEFINITIONS CATCH_CONFIG_RUNNER)
# Optimised as a user's code would be. The definition keeps it out of a unity build, which would drop the option.
set_source_files_properties(DataFormats/Math/EigenFilter.cc PROPERTIES COMPILE_OPTIONS -O3 COMPILE_DEFINITIONS NDEBUG)
target_link_libraries(sluice_tests PRIVATE Sluice::Core sluice_tables Catch2::Catch2 Eigen3::Eigen)
add_dependencies(sluice_tests sluice_program)
add_test(NAME sluice_tests COMMAND sluice_tests)
set_tests_properties(sluice_tests PROPERTIES ENVIRONMENT SLUICE_ASSERTIONS=1)
if(NOT SLUICE_SANITIZE AND NOT SLUICE_HIP AND NOT SLUICE_SYCL AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME sluice_tests_in_wide_warps COMMAND sluice_tests)
  set_tests_properties(sluice_tests_in_wide_warps PROPERTIES
    ENVIRONMENT "SLUICE_ASSERTIONS=1;SLUICE_EMULATED_WARP=64;CUDA_VISIBLE_DEVICES=")
endif()

# scripts/fuzz has a build of its own. This one is for clang-tidy.
add_library(fuzz_target OBJECT EXCLUDE_FROM_ALL fuzz/Csv.cc)
target_link_libraries(fuzz_target PRIVATE sluice_tables)

# Plugins for the tests of the command, which loads them only when asked to.
function(add_test_plugin name source)
  sluice_add_plugin(${name} SOURCES support/plugins/${source} FOLDER "${PROJECT_BINARY_DIR}/test/plugins")
  target_compile_definitions(sluice_plugin_${name} PRIVATE ${ARGN})
endfunction()
add_test_plugin(Twice Twin.cu FACTOR=2)
add_test_plugin(Thrice Twin.cu FACTOR=3)
add_test_plugin(TwiceWithoutNvcc TwinWithoutNvcc.cc FACTOR=2)
add_test_plugin(Duplicate Duplicate.cc)
add_test_plugin(OtherAbi OtherAbi.cc)
add_test_plugin(Faulty Faulty.cu)
add_test_plugin(Killed Killed.cc)
add_test_plugin(Vocabulary Vocabulary.cu)
add_test_plugin(Wrong Wrong.cu)
add_test_plugin(NoMistake ../Mistakes.cu)
if(SLUICE_CUDA)
  add_library(NvtxLog MODULE support/plugins/NvtxLog.cc)
  target_include_directories(NvtxLog SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(NvtxLog PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/plugins")
endif()

# It is loaded before a sanitizer's runtime is ready.
add_library(file_faults MODULE support/preload/FileFaults.cc)
target_compile_options(file_faults PRIVATE -fno-sanitize=all)
target_link_options(file_faults PRIVATE -fno-sanitize=all)
set_target_properties(file_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test")

# NVIDIA's libraries for the emulated back end. Being built against the real headers, they also test Sluice's own copy of
# the declarations.
set(stand_ins "${PROJECT_BINARY_DIR}/test/stand_ins")
set_source_files_properties(HeterogeneousCore/Launch/DeviceFile_test.cc PROPERTIES
  COMPILE_DEFINITIONS SLUICE_STAND_INS="${stand_ins}")
pkg_check_modules(stand_in_libraries QUIET IMPORTED_TARGET libjpeg liblz4)
set(wheel_headers "${SLUICE_NVIDIA_WHEELS}/cu13/include" "${SLUICE_NVIDIA_WHEELS}/libnvcomp/include")
if(stand_in_libraries_FOUND AND EXISTS "${SLUICE_NVIDIA_WHEELS}/libnvcomp/include")
  foreach(source CuFile NvComp NvJpeg)
    string(TOLOWER ${source} name)
    add_library(stand_in_${name} MODULE support/stand_ins/${source}.cc)
    target_include_directories(stand_in_${name} SYSTEM PRIVATE ${wheel_headers})
    target_link_libraries(stand_in_${name} PRIVATE PkgConfig::stand_in_libraries)
    set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${stand_ins}")
  endforeach()
endif()

# The test passes only if the compiler refuses the mistake with the expected words.
function(add_mistake_test mistake complaint)
  add_test_plugin(${mistake} ../Mistakes.cu ${mistake})
  set_target_properties(sluice_plugin_${mistake} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME refuses_${mistake} COMMAND ${CMAKE_COMMAND} --build "${PROJECT_BINARY_DIR}" --target sluice_plugin_${mistake})
  set_tests_properties(refuses_${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "error: ${complaint}" RESOURCE_LOCK build_tree)
endfunction()
add_mistake_test(HOST_INDEXES_DEVICE_PRODUCT "no (match for .+operator\\[\\]|operator \"\\[\\]\" matches)")
add_mistake_test(KERNEL_WRITES_INPUT "static assertion failed[^\n]*an input table as its ConstView")
add_mistake_test(PARAMETER_LACKS_STAR "static assertion failed[^\n]*value is [*]parameter")
add_mistake_test(FRACTION_IS_LOST "static assertion failed[^\n]*would lose its fraction")
add_mistake_test(DEVICE_VALUE_AS_NUMBER "static assertion failed[^\n]*as a View or a pointer")
add_mistake_test(KERNEL_IS_LAMBDA "static assertion failed[^\n]*not a lambda")
add_mistake_test(TABLE_LACKS_SIZE "static assertion failed[^\n]*is made with its size")
add_mistake_test(INPUT_LACKS_THIS "static assertion failed[^\n]*an input is declared with this")
add_mistake_test(OUTPUT_HAS_DESCRIPTION "static assertion failed[^\n]*has no description")
add_mistake_test(PARAMETER_LACKS_DESCRIPTION "static assertion failed[^\n]*and a description")
if(SLUICE_CUDA)
  add_mistake_test(KERNEL_CALLS_HOST_FUNCTION "calling a __host__ function")
endif()

add_subdirectory(release)

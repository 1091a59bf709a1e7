find_package(Catch2 REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS support/*.cc HeterogeneousCore/*/*.cc HeterogeneousCore/*/*.cu plugins/*/*.cc)
add_executable(sluice_tests ${test_sources})
sluice_compile_options(sluice_tests)
# What is slow to compile here is Catch2, not the code under test.
target_compile_options(sluice_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
target_link_libraries(sluice_tests PRIVATE Sluice::Core sluice_csv Catch2::Catch2)
add_dependencies(sluice_tests sluice_program)
add_test(NAME sluice_tests COMMAND sluice_tests)

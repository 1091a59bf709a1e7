sluice_add_plugin(Examples SOURCES Calibrate.cu SelectHits.cu ShareOfTotal.cu FOLDER "${PROJECT_BINARY_DIR}/examples")

add_executable(standalone standalone/standalone.cu)
target_link_libraries(standalone PRIVATE Sluice::Core)
sluice_compile_options(standalone)
set_target_properties(standalone PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")

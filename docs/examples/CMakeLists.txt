set(folder "${PROJECT_BINARY_DIR}/examples")
sluice_add_plugin(Examples SOURCES Calibrate.cu Columns.cu Kalman.cu MaskLayers.cu SelectHits.cu ShareOfTotal.cu
                  Threshold.cu LINK Eigen3::Eigen FOLDER "${folder}")
sluice_add_plugin(Native SOURCES NativeCopy.cu FOLDER "${folder}")
sluice_add_plugin(Detector FOLDER "${folder}"
  SOURCES port/RawReader.cc port/PedestalFile.cc port/Unpack.cu port/NativeCharge.cu port/MergedCharge.cu)

foreach(source standalone/standalone.cu embedded.cc pipeline.cc memory.cu jit/expression.cc port/unit_test.cc
               transpose.cu)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE Sluice::Core)
  sluice_compile_options(${program})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}")
endforeach()

sluice_add_plugin(Clue SOURCES src/Clue.cu src/ClusterCheck.cc src/ClusterSummary.cu src/Parameters.cc
                  src/SearchFloat32.cu src/SearchFloat64.cu)
# A definition keeps a source out of the unity build, so that the two compile side by side.
set_source_files_properties(src/SearchFloat64.cu PROPERTIES COMPILE_DEFINITIONS SLUICE_CLUE_FLOAT64)

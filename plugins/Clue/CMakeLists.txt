sluice_add_plugin(Clue SOURCES src/Clue.cu src/ClusterCheck.cc src/ClusterSummary.cu)

sluice_add_plugin(Chain SOURCES src/ChainSource.cc src/ChainStep.cu src/ChainCheck.cc)

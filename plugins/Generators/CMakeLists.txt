sluice_add_plugin(Generators SOURCES src/ShowerGenerator.cc)

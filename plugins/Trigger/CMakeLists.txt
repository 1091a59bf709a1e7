sluice_add_plugin(Trigger SOURCES src/ApplyGains.cu src/ClusterEnergies.cu src/ColumnHistogram.cu src/EnergyTrigger.cu
                  src/RunGains.cc)

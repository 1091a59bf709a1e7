sluice_add_plugin(Jit SOURCES src/CompiledModule.cc src/Define.cc src/Kernel.cc src/Select.cu)

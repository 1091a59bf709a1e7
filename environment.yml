# Sluice's dependencies, for a machine without root or without apt:
#
#   conda env create -f environment.yml && conda activate sluice && scripts/run
#
# The CUDA toolkit is not part of it. The build uses the nvcc that it finds.
name: sluice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx >=12,<15
  - cmake >=3.22
  - ninja
  - pkg-config
  - tbb-devel >=2021.8
  - libhwloc
  - libxml2-devel  # hwloc's pkg-config file requires it
  - libboost-devel
  - tomlplusplus
  - cli11
  - fmt >=9
  - nlohmann_json
  - fast_float
  - zlib
  - isa-l
  - liblzma-devel
  - libtiff >=4.5
  - libjpeg-turbo
  - openjpeg
  - openslide
  - blosc
  - zstd
  - catch2
  - eigen >=3.4
  - ccache
  - openmpi
  - python >=3.11
  - pip

# shellcheck shell=bash disable=SC2154,SC2034 # root and build_dir come from common.sh; scripts/test reads `settings`
# The toolchains of `scripts/test --backend`. Each prepare_NAME installs what the machine lacks into the build folder,
# and leaves CMake's settings in the array `settings`.

toolchains=$build_dir/toolchains

# from_conda_forge NAME PACKAGE...
from_conda_forge() {
  local prefix=$toolchains/$1 installer
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || return 0
  installer=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $installer ]] || die "this toolchain comes from conda-forge, so install micromamba or conda first"
  say "installing into $prefix: $*"
  mkdir -p "$toolchains"
  logged "$prefix.log" "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# conda-forge's runtimes need a newer C++ library than the one which Python's packages would load first.
preload_cxx_library_of() {
  export LD_PRELOAD=$toolchains/$1/lib/libstdc++.so.6
}

prepare_sycl() {
  local compiler=$toolchains/sycl/bin/icpx
  if has_command icpx; then
    compiler=$(command -v icpx)
  else
    from_conda_forge sycl dpcpp_linux-64=2025.3.2 intel-opencl-rt
    preload_cxx_library_of sycl
  fi
  settings=(SLUICE_SYCL=ON "SLUICE_DEVICE_COMPILER=$compiler")
  # The runtime compiles each kernel when a process first launches it.
  export SYCL_CACHE_PERSISTENT=1 SYCL_CACHE_DIR=$build_dir/sycl/kernel-cache
}

has_rocm() {
  [[ -x ${ROCM_PATH:-/opt/rocm}/bin/amdclang++ ]]
}

prepare_hip() {
  settings=(SLUICE_HIP=ON ${SLUICE_HIP_ARCHITECTURES:+"SLUICE_HIP_ARCHITECTURES=$SLUICE_HIP_ARCHITECTURES"})
  has_rocm && return
  # Debian has the compiler and the headers, but a runtime that is too old for recent cards.
  install_missing hip
  from_conda_forge hip hip-runtime-amd=6.3.3 rocm-device-libs
  settings+=("SLUICE_HIP_BITCODE=$toolchains/hip/lib/amdgcn/bitcode"
    "SLUICE_DEVICE_RUNTIME=$toolchains/hip/lib/libamdhip64.so")
  preload_cxx_library_of hip
}

prepare_cuda-12() {
  local prefix=$toolchains/cuda-12
  from_conda_forge cuda-12 {cuda-nvcc-impl,cuda-cudart-dev,cuda-driver-dev,cuda-nvrtc-dev,cuda-nvtx-dev,libnvjitlink-dev}=12.9
  settings=(SLUICE_CUDA=ON "CMAKE_CUDA_COMPILER=$prefix/bin/nvcc")
  # Tests compile functions for it to link.
  export PATH=$prefix/bin:$PATH
}

# Unpacks Debian's packages for Arm into a folder, and leaves the machine's own packages alone.
make_aarch64_root() {
  local prefix=$1 state=$1/var/lib/apt package link
  shift
  say "unpacking Debian's libraries for aarch64 into $prefix"
  rm -rf "$prefix"
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  local apt=(apt-get --yes -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=true)
  "${apt[@]}" update >"$prefix.log" 2>&1 || say "apt-get update failed; see $prefix.log"
  logged "$prefix.log" "${apt[@]}" install --download-only --no-install-recommends "$@"
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$prefix"
  done
  rm -r "$state"
  # A link to an absolute path would lead out of the folder.
  while read -r link; do
    ln --symbolic --force --no-dereference --relative "$prefix$(readlink "$link")" "$link"
  done < <(find "$prefix" -lname '/*')
  logged "$prefix.log" venv_python -m pip install --target "$prefix/python" --no-deps --only-binary :all: \
    --platform manylinux_2_28_aarch64 --requirement "$root/requirements/arrow.txt"
  echo "$*" >"$prefix/.packages"
}

prepare_aarch64() {
  local prefix=$toolchains/aarch64 packages
  install_missing aarch64
  readarray -t packages < <(printf '%s\n' "${!library_headers[@]}" "libstdc++-$oldest_gcc-dev" catch2 libeigen3-dev |
    sort)
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "${packages[*]}" ]] || make_aarch64_root "$prefix" "${packages[@]}"
  export PKG_CONFIG_SYSROOT_DIR=$prefix PKG_CONFIG_PATH=
  export PKG_CONFIG_LIBDIR=$prefix/usr/lib/aarch64-linux-gnu/pkgconfig:$prefix/usr/share/pkgconfig
  # Expressions are compiled as the program runs.
  export QEMU_LD_PREFIX=$prefix CXX=aarch64-linux-gnu-g++
  settings=("CMAKE_TOOLCHAIN_FILE=$root/cmake/aarch64-linux-gnu.cmake" "CMAKE_SYSROOT=$prefix" SLUICE_CUDA=OFF)
  found_libraries=("SLUICE_PYARROW=$prefix/python/pyarrow" SLUICE_MPI=OFF)
}

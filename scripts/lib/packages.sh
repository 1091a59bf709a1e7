# shellcheck shell=bash disable=SC2154 # root and build_dir come from common.sh
# Finds the dependencies that are missing and installs them: system packages with apt, Python tools with pip.

readonly oldest_gcc=12 oldest_cmake=3.22 oldest_python=3.11

# Debian's name for each library, and a header or a file of pkg-config that shows it is there.
declare -rA library_headers=(
  [libtbb-dev]=oneapi/tbb/version.h
  [libhwloc-dev]=hwloc.h
  [libboost-dev]=boost/intrusive/list.hpp
  [libtomlplusplus-dev]=toml++/toml.h
  [libcli11-dev]=CLI/CLI.hpp
  [libfmt-dev]=fmt/format.h
  [nlohmann-json3-dev]=nlohmann/json.hpp
  [libfast-float-dev]=fast_float/fast_float.h
  [zlib1g-dev]=zlib.h
  [libisal-dev]=isa-l/igzip_lib.h
  [liblzma-dev]=lzma.h
  [libtiff-dev]=libtiff-4.pc
  [libjpeg-dev]=libjpeg.pc
  [libopenjp2-7-dev]=libopenjp2.pc
  [libblosc-dev]=blosc.h
  [libzstd-dev]=zstd.h
)

is_at_least() {
  [[ -n $1 ]] && printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet
}

has_recent_gcc() {
  has_command "$1" && is_at_least "$("$1" -dumpversion)" "$oldest_gcc"
}

has_cmake() {
  has_command cmake && is_at_least "$(cmake --version | awk 'NR == 1 { print $3 }')" "$oldest_cmake"
}

has_python() {
  has_command python3 && is_at_least "$(python3 --version | awk '{ print $2 }')" "$oldest_python"
}

# Looks where CMake looks, so that a library from conda or from a module system counts too.
has_header() {
  local prefixes prefix
  if [[ $1 == *.pc ]]; then
    has_command pkg-config && pkg-config --exists "${1%.pc}"
    return
  fi
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" /usr/local /usr; do
    [[ -e $prefix/include/$1 ]] && return
  done
  return 1
}

in_conda_environment() {
  [[ -n ${CONDA_PREFIX:-} ]]
}

missing_for_build() {
  local package
  if [[ -z ${CXX:-} ]] && ! has_recent_gcc g++ && ! has_recent_gcc "g++-$oldest_gcc"; then
    if has_command g++; then echo "g++-$oldest_gcc"; else echo g++; fi
  fi
  has_cmake || echo cmake
  has_command ninja || echo ninja-build
  has_command pkg-config || echo pkg-config
  for package in "${!library_headers[@]}"; do
    has_header "${library_headers[$package]}" || echo "$package"
  done
}

missing_for_python() {
  has_python || echo python3
}

missing_for_venv() {
  missing_for_python
  [[ -x $build_dir/venv/bin/pip ]] || python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
}

missing_for_tests() {
  has_command ccache || echo ccache
  has_command mpicxx || echo libopenmpi-dev
  has_command mpirun || echo openmpi-bin
  has_header eigen3/Eigen/Core || echo libeigen3-dev
  has_header lz4.h || echo liblz4-dev
  has_header openslide/openslide.h || echo libopenslide-dev
  has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp || echo catch2
  [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h ]] || echo python3-dev
}

missing_for_lint() {
  local tool
  for tool in clang-format-19 clang-tidy-19 git shellcheck; do
    has_command "$tool" || echo "$tool"
  done
}

missing_for_fuzz() {
  has_command clang++-19 || echo clang-19
  has_command clang++-19 && [[ -e $(clang++-19 "-print-file-name=libclang_rt.fuzzer-$(uname -m).a") ]] || echo libclang-rt-19-dev
}

# The wheel of libvips lacks OpenSlide.
missing_for_vips() {
  has_command vips || echo libvips-tools
}

missing_for_hip() {
  has_rocm && return
  has_command clang++-19 || echo clang-19
  has_command clang-offload-bundler-19 || echo clang-tools-19
  has_command ld.lld-19 || echo lld-19
  has_command llvm-objdump-19 || echo llvm-19
  has_header hip/hip_runtime.h || echo libamdhip64-dev
}

missing_for_aarch64() {
  has_command aarch64-linux-gnu-g++ || echo g++-aarch64-linux-gnu
  has_command qemu-aarch64 || echo qemu-user
}

list_missing() {
  local group
  for group in "$@"; do
    "missing_for_$group"
  done | sort --unique | paste --serial --delimiters=' '
}

apt_install() {
  local packages as_root=()
  read -ra packages <<<"$(list_missing "$@")"
  ((${#packages[@]})) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${packages[*]}"
  if ((EUID != 0)) && ! { has_command sudo && sudo true; }; then
    die "that needs root. Without root, use conda: see $root/environment.yml"
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
  # One dead source among many fails the update, and yet the packages may be there.
  "${apt[@]}" update >"$build_dir/apt-update.log" 2>&1 || say "apt-get update failed; see $build_dir/apt-update.log"
  logged "$build_dir/apt.log" "${apt[@]}" install --yes --no-install-recommends "${packages[@]}"
}

# install_missing GROUP...: the groups are build, python, venv, tests, lint, fuzz, vips, hip and aarch64.
install_missing() {
  local missing
  if in_conda_environment; then
    export CMAKE_PREFIX_PATH=$CONDA_PREFIX${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    export PKG_CONFIG_PATH=$CONDA_PREFIX/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  fi
  # Twice, because only an installed g++ shows whether it is too old.
  for _ in 1 2; do
    missing=$(list_missing "$@")
    [[ -n $missing ]] || return 0
    if in_conda_environment; then
      die "missing: $missing. Activate the environment of $root/environment.yml, or leave conda to use apt"
    elif ! has_command apt-get; then
      die "missing (by their Debian names): $missing. Install them, or use conda: see $root/environment.yml"
    fi
    locked "$build_dir" apt_install "$@"
    hash -r
  done
  missing=$(list_missing "$@")
  [[ -z $missing ]] || die "this system's version is too old: $missing. Use conda: see $root/environment.yml"
}

update_venv() {
  local venv=$build_dir/venv name
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    logged "$build_dir/venv.log" python3 -m venv --clear "$venv"
  fi
  for name in "$@"; do
    if ! cmp --silent "$root/requirements/$name.txt" "$venv/$name.txt"; then
      say "installing into $venv: $(sed '/^#/d' "$root/requirements/$name.txt" | paste --serial --delimiters=' ')"
      logged "$build_dir/pip.log" "$venv/bin/python" -m pip install --requirement "$root/requirements/$name.txt"
      cp "$root/requirements/$name.txt" "$venv/$name.txt"
    fi
  done
}

# install_python_tools [NAME...]: makes the build folder's virtual environment, with each requirements/NAME.txt in it.
install_python_tools() {
  locked "$build_dir" update_venv "$@"
}

venv_python() {
  "$build_dir/venv/bin/python" "$@"
}

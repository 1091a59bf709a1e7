# shellcheck shell=bash disable=SC2154 # root, build_dir and oldest_gcc come from common.sh and packages.sh
# Configures and builds with CMake, quietly.

choose_compilers() {
  if [[ -z ${CXX:-} ]] && ! has_recent_gcc g++; then
    export CXX=g++-$oldest_gcc CUDAHOSTCXX=${CUDAHOSTCXX:-g++-$oldest_gcc}
  fi
}

# As settings, so that a build notices a library that was installed after it was configured.
find_libraries() {
  local pyarrow=("$build_dir"/venv/lib/python*/site-packages/pyarrow) mpi=OFF
  local nvidia=("$build_dir"/venv/lib/python*/site-packages/nvidia)
  local openslide=("$build_dir"/venv/lib/python*/site-packages/openslide_bin)
  [[ -d ${openslide[0]} ]] || openslide=("")
  [[ -d ${pyarrow[0]} ]] || pyarrow=("")
  [[ -d ${nvidia[0]} ]] || nvidia=("")
  ! has_command mpicxx || mpi=ON
  found_libraries=("SLUICE_PYARROW=${pyarrow[0]}" "SLUICE_NVIDIA_WHEELS=${nvidia[0]}" "SLUICE_MPI=$mpi"
    "SLUICE_OPENSLIDE_WHEEL=${openslide[0]}")
}

is_configured() {
  local directory=$1 setting
  shift
  [[ -f $directory/build.ninja ]] || return 1
  for setting in "$@"; do
    sed -E 's/^([^:=]+):[A-Z]+=/\1=/' "$directory/CMakeCache.txt" | grep --fixed-strings --line-regexp -- "$setting" \
      >/dev/null || return 1
  done
}

# configure SOURCE DIR [NAME=VALUE...]: runs CMake unless DIR already has these settings.
configure() {
  local source=$1 directory=$2
  shift 2
  if ! is_configured "$directory" "$@"; then
    say "configuring $directory"
    mkdir -p "$directory"
    logged "$directory/configure.log" cmake -S "$source" -B "$directory" -G Ninja "${@/#/-D}"
    sed -n '/^CMake Warning at .*SluiceCuda/,/^Call Stack/{/^  /p}' "$directory/configure.log" >&2
  fi
}

# Reads ninja's output. Says nothing if all is up to date, and counts the steps on a terminal.
show_progress() {
  local log=$1 line started=false
  while read -r line; do
    [[ $line =~ ^(\[[0-9]+/[0-9]+\])\ (Building|Linking) ]] || continue
    $started || say "building; the log is $log"
    started=true
    [[ ! -t 2 ]] || printf '\r%s' "${BASH_REMATCH[1]}" >&2
  done
  if $started && [[ -t 2 ]]; then
    printf '\r\033[K' >&2
  fi
}

configure_and_compile() {
  local source=$1 directory=$2 target=$3 log=$2/build.log
  shift 3
  configure "$source" "$directory" "$@"
  cmake --build "$directory" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" </dev/null 2>&1 |
    tee "$log" | show_progress "$log" || die_with_log "$log"
}

# build DIR TARGET [NAME=VALUE...]: brings one of Sluice's targets up to date.
build() {
  locked "$1" configure_and_compile "$root" "$@" "${found_libraries[@]}"
}

warn_if_gpu_is_unused() {
  if ! is_configured "$build_dir" SLUICE_CUDA=ON && has_gpu; then
    say "there is an NVIDIA GPU, but this build has no CUDA. To use the GPU, install a CUDA toolkit" \
      "(12 or later) that can compile for it, put its nvcc on the PATH, and delete $build_dir"
  fi
}

#!/usr/bin/env bash
# compile-device.sh hip|sycl COMPILER CXX FLAG... -- COMMAND...
# Runs a command that compiles with CXX. If its source is a .cu file, the device compiler and its flags take CXX's place.
# The object then holds its own device code, so that any linker can take it.
set -euo pipefail
kind=$1 compiler=$2 cxx=$3
shift 3
flags=()
while [[ $1 != -- ]]; do
  flags+=("$1")
  shift
done
shift
source=${*: -1}
[[ $source == *.cu ]] || exec "$@"

while [[ $1 != "$cxx" ]]; do shift; done
shift
arguments=()
while (($# > 1)); do
  case $1 in
    -x) shift ;;
    -o)
      object=$2
      shift
      ;;
    -xc++ | -c) ;;
    # Kernels are optimised in every build, as nvcc has it. HIP's compiler has one level for host and device.
    -O0) if [[ $kind == hip ]]; then arguments+=(-O1); else arguments+=(-O0 -Xarch_device -O2); fi ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
# Some of the flags are g++'s own, or the host's alone. Kernels join conditions with & so as not to branch, and
# clang takes a test for NaN for a tautology.
arguments+=("${flags[@]}" -Wno-unknown-warning-option -Wno-unknown-attributes -Wno-unused-command-line-argument
  -Wno-pass-failed -Wno-bitwise-instead-of-logical -Wno-tautological-overlap-compare)

[[ $kind == sycl ]] || exec "$compiler" "${arguments[@]}" -x hip -c "$source" -o "$object"

trap 'rm -f "$object.host.o" "$object.device.o"' EXIT
unit=$(realpath -m "$object" | md5sum | cut -c 1-15)
"$compiler" "${arguments[@]}" "-DSLUICE_UNIT=0x$unit" -x c++ -c "$source" -o "$object.host.o"
"$compiler" "${flags[@]}" -w -fPIC -fsycl-link "$object.host.o" -o "$object.device.o"
"$cxx" -r -nostdlib "$object.host.o" "$object.device.o" -o "$object"

#!/bin/sh
# compile-watched.sh NVCC ARCHITECTURE CXX COMMAND...
# Compiles a source of a watched build with the C++ compiler, whose results are then also compared with nvcc's. Only a
# source that has CUDA's own syntax, such as a <<<>>> launch, is left to nvcc. Without nvcc, NVCC is "none".
nvcc=$1
architecture=$2
cxx=$3
shift 3

previous=
for argument; do
  shift
  [ "$previous" != -o ] || object=$argument
  previous=$argument
  # The counters of coverage would look like a module's state.
  [ "$argument" = --coverage ] || [ "$argument" = -fprofile-arcs ] || set -- "$@" "$argument"
done
complaint=$("$@" 2>&1) && exit

if [ "$nvcc" != none ]; then
  while [ "$1" != "$cxx" ]; do shift; done
  shift
  for argument; do
    shift
    case $argument in
      -std=*) ;;
      -[DIU]* | -isystem | -include | -[co] | -M[DFT] | [!-]*) set -- "$@" "$argument" ;;
      *) set -- "$@" "-Xcompiler=\"$argument\"" ;;
    esac
  done
  complaint=$("$nvcc" -ccbin "$cxx" -x cu -std=c++20 -w "-arch=$architecture" --expt-relaxed-constexpr --extended-lambda \
    -DBOOST_PP_VARIADICS=1 -DFMT_USE_CONSTEXPR=1 "$@" 2>&1) && exit
fi

# The plugin itself may well compile, and must not be held up. `sluice verify` refuses a build that lacks a part.
echo "warning: sluice verify cannot check this plugin, since its watched build does not compile:" >&2
echo "$complaint" | grep -m 3 error >&2
echo 'extern "C" void watched_build_is_incomplete(); [[gnu::used]] static auto use = watched_build_is_incomplete;' |
  "$cxx" -xc++ -fPIC -c - -o "$object"

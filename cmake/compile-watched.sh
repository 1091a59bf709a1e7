#!/bin/sh
# compile-watched.sh NVCC CXX COMMAND...
# Compiles a source of a watched build with the C++ compiler, whose results are then also compared with nvcc's. Only a
# source that has CUDA's own syntax, such as a <<<>>> launch, is left to nvcc.
nvcc=$1
cxx=$2
shift 2
"$@" 2>/dev/null && exit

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
exec "$nvcc" -ccbin "$cxx" -x cu -std=c++20 -w --expt-relaxed-constexpr --extended-lambda -DBOOST_PP_VARIADICS=1 \
  -DFMT_USE_CONSTEXPR=1 "$@"

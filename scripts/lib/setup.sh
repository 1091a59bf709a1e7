# shellcheck shell=bash
# The one file that a script sources.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/build.sh
source "$root/scripts/lib/build.sh"
# shellcheck source=scripts/lib/peers.sh
source "$root/scripts/lib/peers.sh"
# shellcheck source=scripts/lib/toolchains.sh
source "$root/scripts/lib/toolchains.sh"

# set_up [GROUP...]: gets the machine ready to build Sluice, and for what the groups of install_missing name.
set_up() {
  install_missing build venv "$@"
  # A machine that cannot reach PyPI can still run every job without Arrow and Parquet.
  (install_python_tools arrow) || say "going on without Arrow and Parquet"
  (install_python_tools openslide) || say "going on without OpenSlide's wheel"
  if [[ " $* " == *" tests "* ]] || has_gpu; then
    (install_python_tools nvidia) || say "going on without NVIDIA's wheels for cuFile, nvJPEG and nvCOMP"
  fi
  choose_compilers
  find_libraries
}

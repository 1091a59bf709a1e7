# shellcheck shell=bash disable=SC2154 # root and build_dir come from common.sh
# Fetches the benchmarks' peers from PyPI, and builds the driver for CLUEstering.

peers_dir=$build_dir/peers
rmm_wheels=$peers_dir/rmm
peer_settings=(
  "CLUESTERING_SOURCE=$peers_dir/source/cluestering"
  "ALPAKA_SOURCE=$peers_dir/source/alpaka"
  "CMAKE_RUNTIME_OUTPUT_DIRECTORY=$peers_dir"
  "Python_EXECUTABLE=$build_dir/venv/bin/python"
)

# fetch_source NAME FOLDER: unpacks the release in requirements/NAME.txt, and keeps its FOLDER.
fetch_source() {
  local requirement=$root/requirements/$1.txt target=$peers_dir/source/$1 download=$peers_dir/download
  cmp --silent "$requirement" "$target/requirement.txt" && return
  say "fetching the source of $1 from PyPI"
  rm -rf "$download" "$target"
  mkdir -p "$download" "$target"
  # pip cannot fetch a source release without starting its build. With no tools on the PATH that fails at once, and
  # leaves the unpacked source, whose hash pip has checked.
  env PATH=/nonexistent TMPDIR="$download" "$build_dir/venv/bin/python" -m pip download --requirement "$requirement" \
    --no-deps --no-binary :all: --no-build-isolation --no-clean --dest "$download" >"$peers_dir/fetch.log" 2>&1 || true
  local release=("$download"/pip-download-*/*/PKG-INFO)
  [[ -f ${release[0]} ]] || die "could not fetch $requirement; the log is in $peers_dir/fetch.log"
  cp -r "$(dirname "${release[0]}")/$2/." "$target"
  cp "$requirement" "$target/requirement.txt"
  rm -rf "$download"
}

fetch_and_configure_peers() {
  fetch_source cluestering .
  fetch_source alpaka extern/alpaka
  configure "$root/benchmarks/cluestering" "$peers_dir/cmake" "${peer_settings[@]}"
}

configure_peers() {
  install_python_tools
  locked "$peers_dir" fetch_and_configure_peers
}

# build_peers TARGET
build_peers() {
  configure_peers
  locked "$peers_dir" configure_and_compile "$root/benchmarks/cluestering" "$peers_dir/cmake" "$1"
}

install_rmm() {
  local requirement=$root/requirements/rmm.txt
  cmp --silent "$requirement" "$rmm_wheels/requirement.txt" && return
  say "fetching librmm from PyPI"
  rm -rf "$rmm_wheels"
  logged "$peers_dir/fetch.log" venv_python -m pip install --requirement "$requirement" --no-deps --target "$rmm_wheels"
  cp "$requirement" "$rmm_wheels/requirement.txt"
}

fetch_rmm() {
  install_python_tools
  locked "$peers_dir" install_rmm
}

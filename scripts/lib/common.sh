# shellcheck shell=bash
# What every script needs: the project's folders, messages, and quiet steps under a lock.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck disable=SC2034 # for the scripts that source this file
build_dir=$(realpath -m "${SLUICE_BUILD_DIR:-$root/build}")

export PYTHONDONTWRITEBYTECODE=1

say() {
  printf 'sluice: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

has_command() {
  command -v "$1" >/dev/null
}

has_gpu() {
  has_command nvidia-smi && nvidia-smi --list-gpus >/dev/null 2>&1
}

die_with_log() {
  tail -n 60 "$1" >&2
  die "that step failed; the whole log is in $1"
}

# logged LOG COMMAND...: runs the command with its output in LOG, and exits if it fails.
logged() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 </dev/null || die_with_log "$log"
}

# locked DIR COMMAND...: makes DIR, and runs the command while no other script works in it.
locked() {
  local directory=$1 lock
  shift
  mkdir -p "$directory"
  exec {lock}>"$directory/.lock"
  if ! flock --nonblock "$lock"; then
    say "waiting for another script that works in $directory"
    flock "$lock"
  fi
  "$@"
  # A daemon that the command started would inherit the lock and keep it.
  flock --unlock "$lock"
  exec {lock}>&-
}

# shellcheck shell=bash
# Sourced by the other scripts here. Moves to the top of the checkout, and leaves in `files` the
# script's arguments as paths from there.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
files=()
for file in "$@"; do
  files+=("$(realpath --canonicalize-existing --relative-to="$root" "$file")")
done
cd "$root"

jobs=${MFED_JOBS:-$(nproc)}
# A conda-forge environment with Eigen 5, Catch2 3, ruff and mypy; .ci/install makes it.
tools=${MFED_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/mfed/tools}

mapfile -t warnings <.cmake/warnings.txt
flags=(-std=c++20 -fopenmp -DEIGEN_DONT_PARALLELIZE "${warnings[@]}"
  -I"$root/include" -I"$root/tests" -I"$root/examples" -isystem /usr/include/eigen3)

scratch=$(mktemp -d)
trap 'status=$?; rm -rf "$scratch"; echo "== ${0##*/}: exit $status after $SECONDS s"' EXIT

# Keeps the `files` that match a regular expression; with none given, takes the whole checkout's.
select_files() {
  local file all=("${files[@]}")
  if ((${#all[@]} == 0)); then
    mapfile -t all < <(git ls-files --cached --others --exclude-standard)
  fi
  files=()
  for file in "${all[@]}"; do
    if [[ $file =~ $1 && -f $file ]]; then
      files+=("$file")
    fi
  done
}

# for_each FUNCTION ITEM...: calls the function on each item, `jobs` at a time. Each call's output
# is printed whole. Fails, after all have run, if any call did.
for_each() {
  local function=$1 item log running=0
  shift
  rm -f "$scratch/failed"
  for item in "$@"; do
    if ((running++ >= jobs)); then
      wait -n || true
    fi
    {
      log=$("$function" "$item" 2>&1) || touch "$scratch/failed"
      [[ -z $log ]] || printf '%s\n' "$log"
    } &
  done
  wait
  [[ ! -e $scratch/failed ]]
}

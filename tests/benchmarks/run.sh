#!/usr/bin/env bash
# Usage: tests/benchmarks/run.sh [WORKLOAD...] [--threads N] [--seed N] [--repeats N] [--tissue DIR]
# Times mfed beside its peers and prints a Markdown table. See README.md in this folder.
caller=$PWD
source "$(dirname "$0")/../../.cmake/setup.sh"

peers=$PWD/build/peers
packages=tests/benchmarks/peers.txt
if [[ -z ${MFED_PEERS_PYTHON:-} ]] && ! cmp -s "$packages" "$peers/peers.txt"; then
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, or set MFED_PEERS_PYTHON to a Python that has the packages" \
      "in $packages." >&2
    exit 2
  fi
  echo "Installing the peers from conda-forge into $peers" >&2
  micromamba create --yes --quiet --prefix "$peers" --override-channels --channel conda-forge \
    --file "$packages" >&2
  cp "$packages" "$peers/peers.txt"
fi

# The driver runs in the caller's directory, where relative paths mean what the caller meant.
root=$PWD
driver() {
  (cd "$caller" && PYTHONPATH=$root/tests "${MFED_PEERS_PYTHON:-$peers/bin/python}" \
    -m benchmarks.driver "$@")
}

for argument in "$@"; do
  if [[ $argument == -h || $argument == --help ]]; then
    driver --help
    exit
  fi
done

# This also checks the arguments, before the long build.
targets=$(driver "$@" --list-programs)
set_up
cmake build/release -DMFED_BENCHMARKS=ON >&2
# shellcheck disable=SC2086
cmake --build build/release --parallel "$jobs" --target $targets >&2
driver --programs "$root/build/release/bin" "$@"
if [[ $targets == "$(driver --list-programs)" ]] && command -v mpiexec >/dev/null; then
  printf '\nThe simulator example, with a target of 1.7 on two ranks:\n\n'
  tests/benchmarks/ranks.sh
fi

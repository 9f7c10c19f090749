#!/usr/bin/env bash
# Runs the threaded paths under ThreadSanitizer. Needs clang 19, libomp with Archer, and Eigen.
set -euo pipefail
cd "$(dirname "$0")/../.."

compiler=${CXX:-clang++-19}
program=build/threads/threads
mkdir -p "${program%/*}"
mapfile -t warnings <.cmake/warnings.txt
"$compiler" -std=c++20 -O1 -g1 -march=native -fopenmp -fsanitize=thread "${warnings[@]}" \
  -DEIGEN_DONT_PARALLELIZE -Iinclude -isystem "${EIGEN_INCLUDE:-/usr/include/eigen3}" \
  -Wl,--wrap=__kmpc_dispatch_next_8 tests/fuzz/{threads,share_pieces}.cpp -o "$program"

# Archer tells ThreadSanitizer of OpenMP's barriers, which it would otherwise take for races.
OMP_TOOL_LIBRARIES=$("$compiler" -print-resource-dir)/../../libarcher.so
export OMP_TOOL_LIBRARIES OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
export TSAN_OPTIONS="ignore_noninstrumented_modules=1 halt_on_error=1 ${TSAN_OPTIONS:-}"

control=$("$program" race 2>&1) || true
if [[ $control != *"ThreadSanitizer: data race"* ]]; then
  printf '%s\nA deliberate race went unnoticed, so a clean run would show nothing.\n' "$control" >&2
  exit 1
fi
"$program"
echo "No race was found."

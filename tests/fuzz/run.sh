#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [SECONDS [TARGET...]]
# Builds the fuzzer in build/fuzz, and runs each target in turn, by default for ten minutes.
set -euo pipefail
cd "$(dirname "$0")/../.."
here=$PWD/tests/fuzz

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=("$here"/seeds/*)

cmake --preset sanitize -B build/fuzz -DMFED_FUZZ=long -DCMAKE_CXX_COMPILER="${CXX:-clang++-19}" \
  -DCMAKE_CXX_FLAGS="-fsanitize-ignorelist=$PWD/.ci/sanitize-ignore.txt"
cmake --build build/fuzz --target fuzz
cd build/fuzz
for target in "${targets[@]}"; do
  MFED_FUZZ_CORPUS=corpus "$here/one_target.sh" bin/fuzz "${target##*/}" -max_total_time="$seconds"
done

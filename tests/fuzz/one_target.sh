#!/usr/bin/env bash
# Usage: one_target.sh PROGRAM TARGET [LIBFUZZER OPTION...]
# Fuzzes one target, and writes any finding to the working directory. New inputs are kept in the
# folder MFED_FUZZ_CORPUS, if that is set; otherwise each run starts from the seeds alone.
set -euo pipefail
here=$(dirname "$0")
program=$1
export MFED_FUZZ_TARGET=$2 OMP_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
corpus=${MFED_FUZZ_CORPUS:-$scratch}/$MFED_FUZZ_TARGET
mkdir -p "$corpus"
TMPDIR=$scratch "$program" "$corpus" "$here/seeds/$MFED_FUZZ_TARGET" -dict="$here/words.dict" \
  -max_len=5000 -malloc_limit_mb=256 -timeout=120 -print_funcs=0 -print_final_stats=1 \
  -artifact_prefix="$MFED_FUZZ_TARGET-" "$@"

#!/usr/bin/env bash
# Builds the program mfed, plans a first study on generated data, and writes a report with plots.
source "$(dirname "$0")/../.cmake/setup.sh"

set_up
cmake --build build/release --parallel "$jobs" --target mfed >&2

mfed=build/release/bin/mfed
study=build/first-study
if [[ -e $study/study.json ]]; then
  echo "Using the study in $PWD/$study as it is; delete that folder to start afresh." >&2
else
  "$mfed" init "$study"
fi
"$mfed" suggest "$study/study.json" --budget 20 --report "$study/report.html"

printf '\nThe program: %s\nThe study:   %s\nThe report:  %s\n' \
  "$PWD/$mfed" "$PWD/$study/study.json" "$PWD/$study/report.html"

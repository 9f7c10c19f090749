#!/usr/bin/env bash
# Usage: tests/benchmarks/ranks.sh [RANKS...]
# Times the example mpi_simulator on one rank and on each number given (by default 2), with one
# thread to a rank, and fails if the plans differ. A time is the best of three, launch included.
source "$(dirname "$0")/../../.cmake/setup.sh"

(($# > 0)) || set -- 2
program=${MFED_MPI_PROGRAM:-build/release/bin/mpi_simulator}
if [[ -z ${MFED_MPI_PROGRAM:-} ]]; then
  if ! command -v mpiexec >/dev/null; then
    echo "This needs MPI: on Debian, the packages libopenmpi-dev and openmpi-bin." >&2
    exit 2
  fi
  set_up
  cmake --build build/release --parallel "$jobs" --target mpi_simulator >&2
fi

echo "| Ranks | Seconds | Speed-up |"
echo "|---|---|---|"
for ranks in 1 "$@"; do
  best=
  for _ in 1 2 3; do
    start=${EPOCHREALTIME/[.,]/}
    plan=$(.cmake/launch_locally.sh mpiexec -n "$ranks" "$program")
    time=$((${EPOCHREALTIME/[.,]/} - start))
    best=$((time < ${best:-$time} ? time : ${best:-$time}))
    if [[ $plan != "${first_plan:=$plan}" ]]; then
      echo "The plan on $ranks ranks differs from that on one" >&2
      exit 1
    fi
  done
  awk -v ranks="$ranks" -v time="$best" -v one="${one:=$best}" \
    'BEGIN { printf "| %d | %.2f | %.2f |\n", ranks, time / 1e6, one / time }'
done

#!/usr/bin/env bash
# Usage: tests/run.sh [CTEST OPTION...]
# Builds everything in build/release and runs the tests.
source "$(dirname "$0")/../.cmake/setup.sh"

set_up
cmake --build build/release --parallel "$jobs"
ctest --preset release --parallel "$jobs" "$@"

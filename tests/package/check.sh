#!/usr/bin/env bash
# Usage: tests/package/check.sh EIGEN_PREFIX...
# Builds and runs the project in this folder against the Eigen under each prefix (such as /usr):
# through find_package after an install, and through FetchContent from a git repository.
set -euo pipefail
(($# > 0)) || set -- /usr

root=$(cd "$(dirname "$0")/../.." && pwd -P)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

quietly() {
  "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" && fail "$*"; }
}

# A repository of the working tree, so that changes are checked before they are committed.
make_repository() {
  local git=(git --git-dir="$scratch/mfed.git" --work-tree="$root" -C "$root")
  git init --quiet --bare --initial-branch=main "$scratch/mfed.git"
  "${git[@]}" add --all
  "${git[@]}" -c user.name=mfed -c user.email= -c commit.gpgsign=false commit --quiet -m Snapshot
}

# The installed copy is then moved, since it must not depend on where it was put.
install_library() {
  quietly cmake -S "$root" -B "$scratch/library" -DMFED_EXAMPLES=OFF -DMFED_TESTS=OFF
  quietly cmake --install "$scratch/library" --prefix "$scratch/staging"
  mv "$scratch/staging" "$scratch/installed"
}

# consume EIGEN_PREFIX CMAKE_OPTION...
consume() {
  local eigen=$1 build=$scratch/consumer
  shift
  rm -rf "$build"
  quietly env -u CXXFLAGS -u CMAKE_BUILD_TYPE cmake -S "$root/tests/package" -B "$build" -G Ninja \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DEigen3_DIR="$eigen/share/eigen3/cmake" "$@"
  quietly cmake --build "$build"
  quietly ctest --test-dir "$build" --output-on-failure --no-tests=error
  quietly ctest --test-dir "$build" --show-only
  grep -q 'Total Tests: 1$' "$scratch/log" || fail "the consumer was given our tests"

  [[ $(grep -c '"command"' "$build/compile_commands.json") == 1 ]] ||
    fail "the consumer was given our programs"
  if grep -E ' -(W|O|D|march|fsanitize)' "$build/compile_commands.json"; then
    fail "the consumer was given our flags"
  fi
  ninja -C "$build" -t deps >"$scratch/headers"
  grep -qF "$eigen/include/eigen3/Eigen/Core" "$scratch/headers" || fail "another Eigen was used"
  ! grep -qiE 'uchardet|utf8proc|fast_?float|iconv|expat|libzip|hdf5|stb_' "$build/CMakeCache.txt" "$build/build.ninja" ||
    fail "the consumer was given our programs' libraries"
  ! grep -q nlohmann "$scratch/headers" || fail "<mfed/mfed.hpp> and <mfed/study.hpp> must need Eigen alone"
}

# With no Eigen installed, the build fetches it. A copy of the one under a prefix stands in for that.
fetch_eigen() {
  mkdir -p "$scratch/fetched/include"
  cp -rL "$1/include/eigen3" "$scratch/fetched/include"
  consume "$scratch/fetched" -DREPOSITORY="file://$scratch/mfed.git" -DPROGRAM=small_program.cpp \
    -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON -DFETCHCONTENT_SOURCE_DIR_EIGEN="$scratch/fetched/include/eigen3"
  echo "ok: FetchContent, with Eigen fetched"
}

make_repository
install_library
fetch_eigen "$1"
# A Study takes long to compile, so the two routes take turns at it.
programs=(small_study.cpp small_program.cpp)
options=()
for prefix in "$@"; do
  prefix=$(cd "$prefix" && pwd)
  consume "$prefix" -DCMAKE_PREFIX_PATH="$scratch/installed" -DPROGRAM="${programs[0]}" "${options[@]}"
  echo "ok: find_package, ${programs[0]}, Eigen in $prefix ${options[*]}"
  consume "$prefix" -DREPOSITORY="file://$scratch/mfed.git" -DPROGRAM="${programs[1]}" "${options[@]}"
  echo "ok: FetchContent, ${programs[1]}, Eigen in $prefix ${options[*]}"
  # Later rounds do without the optional dependencies.
  options=(-DMFED_OPENMP=OFF -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON)
  programs=("${programs[1]}" "${programs[0]}")
done

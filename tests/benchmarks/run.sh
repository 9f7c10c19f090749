#!/usr/bin/env bash
# Usage: tests/benchmarks/run.sh [WORKLOAD...] [--only-release] [--threads N] [--seed N]
#                                [--repeats N] [--tissue DIR]
# Times mfed beside its peers and its own release, and prints Markdown tables. See README.md in this
# folder.
caller=$PWD
released=${MFED_RELEASE_DIR:+$(realpath -m "$MFED_RELEASE_DIR")}
source "$(dirname "$0")/../../.cmake/setup.sh"
source tests/benchmarks/python.sh

root=$PWD
released=${released:-$root/build/released}
release_commit=7828a714fb50921f86b1574051aeb2ab4d6490c8

only_release=false
help=false
for argument in "$@"; do
  case $argument in
    --only-release) only_release=true ;;
    -h | --help) help=true ;;
  esac
done

# Exports the release from the history, unless that has been done. Fails if there is no history.
export_release() {
  [[ -d $released/examples/cli/mfed ]] && return
  git cat-file -e "$release_commit^{commit}" 2>/dev/null || return
  mkdir -p "$released"
  git archive "$release_commit" | tar -x -C "$released"
}

# Builds those of the given programs that the release has, with our build's compiler and flags.
build_release() {
  local program settings programs=()
  local shared='CMAKE_CXX_(COMPILER|FLAGS|FLAGS_RELEASE)|MFED_(PORTABLE|OPENMP)'
  mapfile -t settings < <(sed -En "s/^($shared):/-D&/p" build/release/CMakeCache.txt)
  for program in "$@"; do
    if [[ $program == mfed || -f $released/tests/benchmarks/$program.cpp ]]; then
      programs+=("$program")
    fi
  done
  cmake -S "$released" --preset release -DMFED_BENCHMARKS=ON "${settings[@]}" >&2
  cmake --build "$released/build/release" --parallel "$jobs" --target "${programs[@]}" >&2
}

# The driver runs in the caller's directory, where relative paths mean what the caller meant.
driver() {
  (cd "$caller" && PYTHONPATH=$root/tests "$python" -m benchmarks.driver "$@")
}

if $only_release || $help; then
  install_python inputs
else
  install_python all
fi
if $help; then
  driver --help
  exit
fi

# This also checks the arguments, before the long build.
listed=$(driver "$@" --list-programs)
read -ra targets <<<"$listed"
trees=(--tree "$root")
if export_release; then
  trees+=(--release-tree "$released")
else
  echo "mfed cannot be compared with its release: there is no git history here with the commit" \
    "$release_commit, as in a source archive or a shallow clone. Use a full clone, or set" \
    "MFED_RELEASE_DIR to a folder with the release's sources." >&2
  ! $only_release || exit 2
fi
set_up
install_packages time
cmake build/release -DMFED_BENCHMARKS=ON >&2
cmake --build build/release --parallel "$jobs" --target "${targets[@]}" >&2
if [[ -d $released/tests/benchmarks ]]; then
  build_release "${targets[@]}"
fi
driver "${trees[@]}" "$@"
if ! $only_release && [[ $listed == "$(driver --list-programs)" ]] &&
  command -v mpiexec >/dev/null; then
  printf '\nThe simulator example, with a target of 1.7 on two ranks:\n\n'
  tests/benchmarks/ranks.sh
fi

/// @file
/// The one parallel loop. Callers cut work into pieces that do not depend on the number of
/// threads, and each piece writes its own output, so results do not depend on it either.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <exception>
#include <mutex>

#include "mfed/core/eigen.hpp"

namespace mfed::detail {

/// Calls `body(i)` for each i below `count`. If calls throw, the lowest one's exception is
/// rethrown.
template <std::invocable<Index> Body>
void parallel_for(Index count, const Body& body) {
  if (count == 1) {
    body(0);
    return;
  }
  std::atomic<Index> first_failure = count;
  std::exception_ptr failure;
  std::mutex guard;
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic)
#endif
  for (Index i = 0; i < count; ++i) {
    if (i > first_failure.load(std::memory_order_relaxed)) {
      continue;
    }
    try {
      body(i);
    } catch (...) {
      const std::scoped_lock lock(guard);
      if (i < first_failure) {
        first_failure = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

constexpr Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

/// Calls `body(first, length)` for consecutive blocks of at most `size` that cover `count`.
template <std::invocable<Index, Index> Body>
void parallel_blocks(Index count, Index size, const Body& body) {
  parallel_for(ceil_div(count, size), [&](Index block) {
    const Index first = block * size;
    body(first, std::min(size, count - first));
  });
}

}  // namespace mfed::detail

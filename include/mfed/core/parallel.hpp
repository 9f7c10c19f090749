/// @file
/// The one parallel loop. Callers cut work into pieces that do not depend on the number of
/// threads, and each piece writes its own output, so results do not depend on it either.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>

#include "mfed/core/eigen.hpp"
#include "mfed/core/function_ref.hpp"

namespace mfed::detail {

/// Keeps loops on one thread while other work holds the cores.
///
/// A parallel loop ends only when every thread has reached its end, so one that has lost its core
/// holds up each short loop for milliseconds. A loop that took longer than all its threads' work
/// put together has met that. Loops then run alone for many times the loss, before threads are
/// tried again.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;

  static bool lately() { return Clock::now().time_since_epoch().count() < until().load(); }

  static void note(Clock::time_point start, Clock::duration worked) {
    constexpr std::chrono::microseconds kNoticed(500);
    constexpr std::chrono::milliseconds kMostCounted(10);
    constexpr int kPatience = 20;
    const Clock::time_point now = Clock::now();
    if (const Clock::duration lost = now - start - worked; lost > kNoticed) {
      const Clock::duration wait = kPatience * std::min<Clock::duration>(lost, kMostCounted);
      until() = (now + wait).time_since_epoch().count();
    }
  }

 private:
  static std::atomic<Clock::rep>& until() {
    static std::atomic<Clock::rep> ticks = 0;
    return ticks;
  }
};

/// Calls `body(i)` for each i below `count`. If calls throw, the lowest one's exception is
/// rethrown.
inline void parallel_for(Index count, FunctionRef<void(Index)> body) {
  Index first = 0;
#ifdef _OPENMP
  while (first < count && (first + 1 == count || Contention::lately())) {
    body(first++);
  }
  if (first >= count) {
    return;
  }
  using Clock = Contention::Clock;
  std::atomic<Index> next = first;
  std::atomic<Index> first_failure = count;
  std::atomic<Clock::rep> worked = 0;
  std::atomic<int> threads = 0;
  std::exception_ptr failure;
  const Clock::time_point start = Clock::now();
#pragma omp parallel
  {
    const Clock::time_point begun = Clock::now();
    for (Index i = next++; i < first_failure; i = next++) {
      try {
        body(i);
      } catch (...) {
#pragma omp critical(mfed_parallel_failure)
        if (i < first_failure) {
          first_failure = i;
          failure = std::current_exception();
        }
      }
    }
    worked += (Clock::now() - begun).count();
    ++threads;
  }
  if (threads > 1) {
    Contention::note(start, Clock::duration(worked.load()));
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
#else
  for (; first < count; ++first) {
    body(first);
  }
#endif
}

constexpr Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

/// Calls `body(first, length)` for consecutive blocks of at most `size` that cover `count`.
inline void parallel_blocks(Index count, Index size, FunctionRef<void(Index, Index)> body) {
  parallel_for(ceil_div(count, size), [&](Index block) {
    const Index first = block * size;
    body(first, std::min(size, count - first));
  });
}

}  // namespace mfed::detail

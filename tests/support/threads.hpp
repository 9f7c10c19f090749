/// @file
/// Runs code on a chosen number of threads.
#pragma once

#include <concepts>
#include <type_traits>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace test {

template <std::invocable Function>
std::invoke_result_t<Function> on_threads([[maybe_unused]] int count, const Function& function) {
#ifdef _OPENMP
  struct Restore {
    int before = omp_get_max_threads();
    ~Restore() { omp_set_num_threads(before); }
  } const restore;
  omp_set_num_threads(count);
#endif
  return function();
}

}  // namespace test

/// @file
/// Counts calls of malloc, where glibc allows it and no sanitizer needs malloc for itself.
#pragma once

#include <atomic>
#include <cstdlib>

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define MFED_TEST_SANITIZED
#endif
#endif
#if defined(__GLIBC__) && !defined(MFED_TEST_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define MFED_TEST_COUNTS_ALLOCATIONS
#endif

namespace test {

/// stream_test.cpp defines the malloc that counts.
inline std::atomic<long> allocations = 0;

}  // namespace test

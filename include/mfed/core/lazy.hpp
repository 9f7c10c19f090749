/// @file
/// A value that is made when it is first needed.
#pragma once

#include <mutex>
#include <optional>

#include "mfed/core/function_ref.hpp"

namespace mfed::detail {

/// Several threads may ask for the value at once. If making it throws, the next call tries again.
template <class T>
class Lazy {
 public:
  const T& get(FunctionRef<T()> make) {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(make());
  }

  /// Null until it has been made.
  const T* if_made() {
    const std::scoped_lock lock(mutex_);
    return value_ ? &*value_ : nullptr;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

}  // namespace mfed::detail

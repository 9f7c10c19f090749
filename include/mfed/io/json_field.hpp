/// @file
/// Strict reading of a JSON document. Nothing is converted silently, every error names its key,
/// and nothing is allocated for numbers that the document does not hold.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <exception>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/io/json_file.hpp"

namespace mfed::detail::saved {

inline constexpr Index kAnyLength = -1;

/// A value and its key. It refers to a document that has passed `check_document`.
class Field {
 public:
  explicit Field(const Json& value, std::string key = "") : value_(&value), key_(std::move(key)) {}

  const Json& json() const { return *value_; }

  std::string name() const { return key_.empty() ? "the document" : concat("key \"", key_, "\""); }

  template <class... Parts>
  [[noreturn]] void must_be(const Parts&... parts) const {
    reject(name(), " is ", shown(), "; it must be ", parts...);
  }

  /// Runs `body`, and names this key in whatever it throws.
  template <std::invocable Body>
  std::invoke_result_t<Body> blame(const Body& body) const {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      reject(name(), ": ", error.what());
    }
  }

  Field operator[](std::string_view member) const {
    if (!value_->is_object()) {
      must_be("an object");
    }
    std::string key = concat(key_, key_.empty() ? "" : ".", member);
    const auto found = value_->find(std::string(member));
    if (found == value_->end()) {
      reject("key \"", key, "\" is missing");
    }
    return Field(*found, std::move(key));
  }

  /// The length of a list.
  Index length(Index expected = kAnyLength) const {
    if (!value_->is_array()) {
      must_be("a list");
    }
    if (expected != kAnyLength && std::ssize(*value_) != expected) {
      must_be("a list of ", expected);
    }
    return std::ssize(*value_);
  }

  /// An entry of a list, below its `length`.
  Field entry(Index i) const {
    return Field(value_->at(static_cast<std::size_t>(i)), concat(key_, "[", i, "]"));
  }

  /// Which of some texts it is.
  Index choice(const std::vector<std::string_view>& texts) const {
    std::string allowed;
    for (Index i = 0; i < std::ssize(texts); ++i) {
      if (value_->is_string() && value_->get_ref<const std::string&>() == at(texts, i)) {
        return i;
      }
      allowed += concat(i > 0 ? " or \"" : "\"", at(texts, i), "\"");
    }
    must_be(allowed);
  }

  void expect(std::string_view text) const { choice({text}); }

  bool flag() const {
    if (!value_->is_boolean()) {
      must_be("true or false");
    }
    return value_->get<bool>();
  }

  double number() const {
    if (!value_->is_number()) {
      must_be("a number");
    }
    return value_->get<double>();
  }

  double positive() const {
    check_positive(number(), name());
    return number();
  }

  double not_negative() const {
    check_not_negative(number(), name());
    return number();
  }

  template <std::integral T = Index>
  T whole(std::type_identity_t<T> least = 0,
          std::type_identity_t<T> most = std::numeric_limits<T>::max()) const {
    const auto within = [&](auto value) {
      return std::cmp_greater_equal(value, +least) && std::cmp_less_equal(value, +most);
    };
    if (!value_->is_number_integer() ||
        !(value_->is_number_unsigned() ? within(value_->get<std::uint64_t>())
                                       : within(value_->get<std::int64_t>()))) {
      must_be("a whole number from ", +least, " to ", +most);
    }
    return value_->get<T>();
  }

  Eigen::VectorXd numbers(Index expected = kAnyLength) const {
    Eigen::VectorXd values(length(expected));
    for (Index i = 0; i < values.size(); ++i) {
      const Json& value = at(*value_, i);
      values[i] = value.is_number() ? value.get<double>() : entry(i).number();
    }
    return values;
  }

  /// A list of rows.
  Eigen::MatrixXd matrix(Index rows = kAnyLength, Index columns = kAnyLength) const {
    rows = length(rows);
    for (Index row = 0; row < rows; ++row) {
      columns = entry(row).length(columns);
    }
    Eigen::MatrixXd values(rows, std::max<Index>(columns, 0));
    for (Index row = 0; row < rows; ++row) {
      values.row(row) = entry(row).numbers();
    }
    return values;
  }

 private:
  std::string shown() const {
    if (value_->is_structured()) {
      return value_->is_array() ? concat("a list of ", value_->size()) : "an object";
    }
    return excerpt(value_->dump(-1, ' ', true, Json::error_handler_t::replace));
  }

  const Json* value_;
  std::string key_;
};

inline Json list_of(const Point& values) {
  return std::vector<double>(values.begin(), values.end());
}

inline Json rows_of(const Points& matrix) {
  Json rows = Json::array();
  for (Index row = 0; row < matrix.rows(); ++row) {
    rows.push_back(list_of(matrix.row(row)));
  }
  return rows;
}

}  // namespace mfed::detail::saved

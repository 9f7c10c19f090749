/// @file
/// JSON documents in files, within limits on their size and nesting.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <system_error>

#include "mfed/core/error.hpp"

namespace mfed {
namespace detail {

/// Limits on a saved design model. They hold for saving too, so what is saved can be loaded.
inline constexpr std::size_t kMaxSavedBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kMaxSavedValues = 16'000'000;
inline constexpr std::size_t kMaxSavedDepth = 64;

}  // namespace detail

namespace detail::saved {

using Json = nlohmann::json;

/// The start of a text from a file, for a message.
inline std::string excerpt(std::string_view text, std::size_t most = 60) {
  return text.size() <= most ? std::string(text) : concat(text.substr(0, most), "...");
}

inline void check_bytes(std::uintmax_t bytes) {
  if (bytes > kMaxSavedBytes) {
    reject("it has ", bytes, " bytes, and a saved model may have at most ", kMaxSavedBytes);
  }
}

inline void check_extent(std::size_t depth, std::size_t values) {
  if (depth > kMaxSavedDepth) {
    reject("it is nested more than ", kMaxSavedDepth, " deep");
  }
  if (values > kMaxSavedValues) {
    reject("it holds more than ", kMaxSavedValues, " values");
  }
}

/// Applies the limits to a text before anything is built from it.
inline void check_text(std::string_view text) {
  std::size_t depth = 0;
  std::size_t values = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted) {
      quoted = c != '"';
      i += c == '\\' ? 1 : 0;
    } else if (c == '"') {
      quoted = true;
    } else if (c == '[' || c == '{') {
      check_extent(++depth, ++values);
    } else if (c == ',') {
      check_extent(depth, ++values);
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
}

/// Applies the limits to a document, and refuses numbers that JSON cannot hold. `key` names `node`.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
inline void check_document(const Json& node, const std::string& key = "", std::size_t depth = 1) {
  check_extent(depth, 0);
  std::size_t position = 0;
  for (auto child = node.begin(); node.is_structured() && child != node.end();
       ++child, ++position) {
    const bool unwritable = child->is_number_float() && !std::isfinite(child->get<double>());
    if (unwritable || child->is_structured()) {
      const std::string name = node.is_array()
                                   ? concat(key, "[", position, "]")
                                   : concat(key, key.empty() ? "" : ".", excerpt(child.key()));
      if (unwritable) {
        reject("key \"", name, "\" is ", child->get<double>(), "; it must be finite");
      }
      check_document(*child, name, depth + 1);
    }
  }
}

inline std::string text_of(const Json& document) {
  try {
    std::string text = document.dump() + "\n";
    check_bytes(text.size());
    check_text(text);
    return text;
  } catch (const Json::exception& error) {
    reject(error.what());
  }
}

inline Json parse_document(std::string_view text) {
  check_text(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    reject("it is not JSON, or is cut short: ", excerpt(error.what(), 240));
  }
}

/// Messages do not name the file.
inline Json read_document(const std::filesystem::path& path) {
  std::error_code failure;
  const std::uintmax_t bytes = std::filesystem::file_size(path, failure);
  if (failure) {
    reject(failure.message());
  }
  check_bytes(bytes);
  std::string text(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(text.data(), static_cast<std::streamsize>(bytes))) {
    reject("it cannot be read");
  }
  return parse_document(text);
}

}  // namespace detail::saved
}  // namespace mfed

/// @file
/// The frame of a saved ECBNN, stream or label posterior. Every number is little-endian.
///
///     the kind (8 letters) | version (4 bytes) | contents | CRC-32 (4)
///
/// An array is its length (8 bytes) and then its entries. A matrix is its number of rows (8) and
/// then an array, column by column. The checksum covers all before it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mfed/core/error.hpp"

namespace mfed::detail {

/// A kind of file. Every version from 1 to `version` can be read.
struct FileKind {
  std::string_view magic;
  std::uint32_t version;
  std::string_view noun;
};

inline constexpr std::string_view kEcbnnMagic = "MFEDECBN";
inline constexpr FileKind kEcbnnFile{kEcbnnMagic, 2, "ECBNN"};
inline constexpr std::uint64_t kMaxEcbnnBytes = std::uint64_t{1} << 31U;
inline constexpr std::uint32_t kMaxEcbnnHeaderBytes = 1U << 20U;

/// The checksum of gzip and PNG.
inline std::uint32_t crc32_of(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) {
        table[i] = (table[i] >> 1U) ^ (table[i] % 2 * 0xedb88320U);
      }
    }
    return table;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc = kTable[(crc ^ static_cast<unsigned char>(byte)) & 0xffU] ^ (crc >> 8U);
  }
  return ~crc;
}

template <class Number>
using BitsOf = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;

template <class Number>
void put_number(std::string& bytes, Number number) {
  for (std::size_t i = 0; i < sizeof number; ++i) {
    bytes.push_back(static_cast<char>(std::bit_cast<BitsOf<Number>>(number) >> (8 * i)));
  }
}

/// Writes the entries as `Stored`.
template <class Stored, class Numbers>
void put_array(std::string& bytes, const Numbers& numbers, std::string_view name) {
  put_number<std::uint64_t>(bytes, numbers.size());
  for (const auto number : numbers) {
    check_finite(static_cast<double>(number), "a number among the ", name);
    put_number(bytes, static_cast<Stored>(number));
  }
}

/// How a number is stored: a float as itself, and all else in eight bytes.
template <class Number>
using StoredAs = std::conditional_t<std::is_integral_v<Number>, std::int64_t, Number>;

/// Writes a number, or an Eigen matrix or vector.
template <class Part>
void put_part(std::string& bytes, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part>) {
    check_finite(static_cast<double>(part), "a number to be saved");
    put_number(bytes, static_cast<StoredAs<Part>>(part));
  } else {
    put_number<std::int64_t>(bytes, part.rows());
    put_array<typename Part::Scalar>(
        bytes, std::span(part.data(), static_cast<std::size_t>(part.size())), "matrices");
  }
}

/// Takes bytes from the front, and never more than there are.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) {
      reject("it is cut short: ", count, " more bytes are needed, but ", rest_.size(), " are left");
    }
    const std::string_view part = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return part;
  }

  template <class Number>
  Number number() {
    const std::string_view part = take(sizeof(Number));
    BitsOf<Number> bits = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      bits |= BitsOf<Number>{static_cast<unsigned char>(part[i])} << (8 * i);
    }
    return std::bit_cast<Number>(bits);
  }

  template <class Stored, class Number>
  void array(std::vector<Number>& numbers, std::string_view name) {
    const auto count = number<std::uint64_t>();
    if (count > rest_.size() / sizeof(Stored)) {
      reject("it claims ", count, " ", name, ", but only ", rest_.size(), " bytes are left");
    }
    numbers.resize(count);
    for (Number& entry : numbers) {
      entry = static_cast<Number>(number<Stored>());
      check_finite(static_cast<double>(entry), "a number among the ", name);
    }
  }

  /// Reads what `put_part` wrote.
  template <class Part>
  void part(Part& out) {
    if constexpr (std::is_arithmetic_v<Part>) {
      out = static_cast<Part>(number<StoredAs<Part>>());
      check_finite(static_cast<double>(out), "a number");
    } else {
      const auto rows = number<std::int64_t>();
      std::vector<typename Part::Scalar> entries;
      array<typename Part::Scalar>(entries, "entries of a matrix");
      const std::int64_t count = std::ssize(entries);
      if (rows < 0 || rows > count || (count > 0 && (rows == 0 || count % rows != 0)) ||
          (Part::ColsAtCompileTime == 1 && rows != count)) {
        reject("it has a matrix of ", rows, " rows and ", count, " entries");
      }
      out.resize(rows, rows > 0 ? count / rows : Part::ColsAtCompileTime == 1 ? 1 : 0);
      std::ranges::copy(entries, out.data());
    }
  }

  void finish() const {
    if (!rest_.empty()) {
      reject("it goes on after its last array");
    }
  }

 private:
  std::string_view rest_;
};

/// On saving too, so that what is saved can be loaded.
inline void check_ecbnn_size(std::uintmax_t size) {
  if (size > kMaxEcbnnBytes) {
    reject("the file has ", size, " bytes; the limit is ", kMaxEcbnnBytes);
  }
}

inline std::string begin_file(const FileKind& kind) {
  std::string bytes(kind.magic);
  put_number(bytes, kind.version);
  return bytes;
}

inline std::string seal_file(std::string bytes) {
  put_number(bytes, crc32_of(bytes));
  check_ecbnn_size(bytes.size());
  return bytes;
}

/// Checks the first twelve bytes, and returns the version.
inline std::uint32_t version_of(std::string_view bytes, const FileKind& kind) {
  if (!bytes.starts_with(kind.magic)) {
    reject("it is not a saved ", kind.noun);
  }
  const auto version = ByteReader(bytes.substr(kind.magic.size())).number<std::uint32_t>();
  if (version < 1 || version > kind.version) {
    reject("its format version is ", version, "; this mfed reads up to version ", kind.version);
  }
  return version;
}

/// What lies between the version and the checksum, once both have been checked.
inline ByteReader open_file(std::string_view bytes, const FileKind& kind) {
  version_of(bytes, kind);
  const std::string_view covered = bytes.substr(0, bytes.size() - 4);
  if (ByteReader(bytes.substr(covered.size())).number<std::uint32_t>() != crc32_of(covered)) {
    reject("its checksum is wrong, so it is damaged or cut short");
  }
  ByteReader reader(covered);
  reader.take(kind.magic.size() + 4);
  return reader;
}

inline std::string read_ecbnn_file(const std::filesystem::path& path, const FileKind& kind) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file;
  if (!error) {
    file.open(path, std::ios::binary);
  }
  if (!file.is_open()) {
    reject(error ? error.message() : "it cannot be opened");
  }
  check_ecbnn_size(size);
  std::string bytes(kind.magic.size() + 4, '\0');
  const std::streamsize start = file.read(bytes.data(), std::ssize(bytes)).gcount();
  version_of(std::string_view(bytes).substr(0, static_cast<std::size_t>(start)), kind);
  bytes.resize(size);
  file.seekg(0).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// Gives `decode(bytes)`, and names the file in any refusal.
template <class Decode>
auto load_file(const std::filesystem::path& path, const FileKind& kind, const Decode& decode)
    -> std::invoke_result_t<Decode, std::string_view> {
  try {
    return decode(read_ecbnn_file(path, kind));
  } catch (const InputError& error) {
    reject("cannot load ", path.string(), ": ", error.what());
  }
}

}  // namespace mfed::detail

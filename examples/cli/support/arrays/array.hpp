/// @file
/// Arrays of numbers from .npy, .npz, IDX and USPS files, plain or gzipped. Every failure is an
/// mfed::InputError that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace support {

inline constexpr std::uint64_t kMaxArrayBytes = std::uint64_t{16} << 30U;
inline constexpr std::size_t kMaxDimensions = 8;
inline constexpr std::size_t kMaxNpzArrays = 1000;
inline constexpr std::size_t kMaxNpyHeaderBytes = std::size_t{1} << 16U;

enum class NumberKind : std::uint8_t { kSigned, kUnsigned, kFloat };

struct NumberType {
  NumberKind kind = NumberKind::kFloat;
  std::size_t bytes = 4;  ///< 1, 2, 4 or 8; a float has at least 2.
};

/// Numbers in their stored type and this machine's byte order, with the last index fastest.
struct Array {
  std::vector<std::size_t> shape{};
  NumberType type{};
  std::string bytes{};

  [[nodiscard]] std::size_t size() const { return bytes.size() / type.bytes; }

  /// Fills `out` with the numbers from position `first` on.
  void read(std::size_t first, std::span<double> out) const;
  [[nodiscard]] double at(std::size_t position) const;

  /// As in "100 x 40 x 2".
  [[nodiscard]] std::string describe() const;
};

/// Reads .npy (versions 1 to 3, with booleans, integers or floats in either byte order and either
/// array order) or IDX, the format of MNIST. The first bytes tell which.
Array parse_array(std::string bytes, const std::string& source);

/// As parse_array(), or for a .npz file as read_npz(). The header is checked before the rest is
/// read.
Array read_array(const std::filesystem::path& path, const std::vector<std::string>& usual = {});

/// The file that holds an array: `path`, or `data.npz` for `data.npz#x`.
std::filesystem::path array_file(const std::filesystem::path& path);
bool is_npz(const std::filesystem::path& path);
std::vector<std::string> npz_names(const std::filesystem::path& path);

/// The array that `path` names, or else the only one, or else the first that has a `usual` name.
Array read_npz(const std::filesystem::path& path, const std::vector<std::string>& usual);

/// The contents of a .npy file of floats.
std::string to_npy(std::span<const std::size_t> shape, std::span<const float> values);

struct LabelledImages {
  Array images{};  ///< Images x height x width.
  Array labels{};
};

/// Lines of a digit and then 16 x 16 grey values, separated by spaces or commas.
LabelledImages parse_usps(std::string_view text, const std::string& source);
LabelledImages read_usps(const std::filesystem::path& path);

}  // namespace support

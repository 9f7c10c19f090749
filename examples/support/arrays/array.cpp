#include "support/arrays/array.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "mfed/core/error.hpp"
#include "support/arrays/stored.hpp"
#include "support/read/byte_stream.hpp"

namespace support {
namespace {

template <class Stored>
void widen_numbers(const char* from, std::span<double> out) {
  for (double& value : out) {
    Stored stored{};
    std::memcpy(&stored, from, sizeof stored);
    value = static_cast<double>(stored);
    from += sizeof stored;
  }
}

/// A float of 16 bits: a sign, five bits of exponent and ten of fraction.
struct HalfFloat {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits / 1024 % 32;
    const int fraction = bits % 1024;
    double size = std::ldexp(exponent > 0 ? 1024 + fraction : 2 * fraction, exponent - 25);
    if (exponent == 31) {
      size = fraction == 0 ? std::numeric_limits<double>::infinity()
                           : std::numeric_limits<double>::quiet_NaN();
    }
    return bits >= 0x8000 ? -size : size;
  }
};

template <class One, class Two, class Four, class Eight>
void widen_by_size(std::size_t bytes, const char* from, std::span<double> out) {
  (bytes == 1   ? widen_numbers<One>
   : bytes == 2 ? widen_numbers<Two>
   : bytes == 4 ? widen_numbers<Four>
                : widen_numbers<Eight>)(from, out);
}

void check_array_start(const std::string& start, const std::string& source) {
  if (start.starts_with("PK")) {
    mfed::detail::reject(source, " is a zip archive, such as .npz; save one array with numpy.save");
  }
  if (!start.starts_with("\x93NUMPY") && !start.starts_with(std::string(2, '\0'))) {
    mfed::detail::reject(source, " is neither a .npy file nor an IDX file");
  }
}

}  // namespace

void Array::read(std::size_t first, std::span<double> out) const {
  if (first > size() || out.size() > size() - first) {
    mfed::detail::reject("cannot read ", out.size(), " numbers from position ", first, " of ",
                         size());
  }
  const char* from = bytes.data() + first * type.bytes;
  if (type.kind == NumberKind::kFloat) {
    widen_by_size<HalfFloat, HalfFloat, float, double>(type.bytes, from, out);
  } else if (type.kind == NumberKind::kSigned) {
    widen_by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type.bytes, from, out);
  } else {
    widen_by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type.bytes, from, out);
  }
}

double Array::at(std::size_t position) const {
  double value = 0;
  read(position, {&value, 1});
  return value;
}

std::string Array::describe() const {
  std::string text;
  for (const std::size_t extent : shape) {
    text += mfed::detail::concat(text.empty() ? "" : " x ", extent);
  }
  return shape.empty() ? "a single number" : text;
}

std::string arrays::read_bytes(const std::filesystem::path& path,
                               void (*check)(const std::string&, const std::string&)) {
  ByteStream stream(path, kMaxArrayBytes);
  std::string bytes;
  stream.append_to(bytes);
  check(bytes, path.string());
  bytes.reserve(stream.stored_size());
  while (stream.append_to(bytes)) {
  }
  return bytes;
}

void arrays::finish(Array& array, std::size_t header, bool big_endian, const std::string& source) {
  std::uint64_t needed = array.type.bytes;
  for (const std::size_t extent : array.shape) {
    if (extent > kMaxArrayBytes / std::max<std::uint64_t>(needed, 1)) {
      mfed::detail::reject(source, " claims the shape ", array.describe(),
                           ", which is over the limit of ", kMaxArrayBytes >> 30U, " GiB");
    }
    needed *= extent;
  }
  array.bytes.erase(0, header);
  if (array.bytes.size() != needed) {
    mfed::detail::reject(source, array.bytes.size() < needed ? " is cut short" : " is too long",
                         ": the shape ", array.describe(), " needs ", needed,
                         " bytes, but there are ", array.bytes.size());
  }
  if (big_endian != (std::endian::native == std::endian::big) && array.type.bytes > 1) {
    for (std::size_t first = 0; first < needed; first += array.type.bytes) {
      std::reverse(&array.bytes[first], &array.bytes[first] + array.type.bytes);
    }
  }
}

Array parse_idx(std::string bytes, const std::string& source) {
  const auto byte = [&](std::size_t i) -> std::size_t {
    return static_cast<unsigned char>(bytes[i]);
  };
  if (bytes.size() < 4 || byte(0) != 0 || byte(1) != 0 || byte(2) < 8 || byte(2) == 10 ||
      byte(2) > 14) {
    mfed::detail::reject(source, " does not begin as an IDX file does");
  }
  const std::size_t code = byte(2);
  const std::size_t header = 4 + 4 * byte(3);
  if (byte(3) > kMaxDimensions || bytes.size() < header) {
    mfed::detail::reject(source, " claims ", byte(3),
                         " dimensions; they must all be given, and be at most ", kMaxDimensions);
  }
  Array array;
  array.type.kind = code == 8   ? NumberKind::kUnsigned
                    : code < 13 ? NumberKind::kSigned
                                : NumberKind::kFloat;
  array.type.bytes = code < 10 ? 1 : code == 11 ? 2 : code < 14 ? 4 : 8;
  for (std::size_t i = 4; i < header; i += 4) {
    array.shape.push_back(byte(i) << 24U | byte(i + 1) << 16U | byte(i + 2) << 8U | byte(i + 3));
  }
  array.bytes = std::move(bytes);
  arrays::finish(array, header, true, source);
  return array;
}

Array read_array(const std::filesystem::path& path) {
  std::string bytes = arrays::read_bytes(path, check_array_start);
  const auto parse = bytes.front() == '\0' ? parse_idx : parse_npy;
  return parse(std::move(bytes), path.string());
}

}  // namespace support

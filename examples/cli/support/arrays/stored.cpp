/// @file
/// Checks a header against the limits and the file's size, and makes an Array of what follows it.
#include "support/arrays/stored.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "support/common.hpp"
#include "support/read/byte_stream.hpp"

namespace support {
namespace {

using arrays::Header;

Header idx_header(std::string_view bytes, const std::string& source) {
  const auto byte = [&](std::size_t i) -> std::size_t {
    return static_cast<unsigned char>(bytes[i]);
  };
  if (bytes.size() < 4 || byte(0) != 0 || byte(1) != 0 || byte(2) < 8 || byte(2) == 10 ||
      byte(2) > 14) {
    reject(source, " does not begin as an IDX file does");
  }
  const std::size_t code = byte(2);
  const std::size_t length = 4 + 4 * byte(3);
  if (byte(3) > kMaxDimensions || bytes.size() < length) {
    reject(source, " claims ", byte(3), " dimensions; they must all be given, and be at most ",
           kMaxDimensions);
  }
  Header header{.length = length, .big_endian = true};
  header.type.kind = code == 8   ? NumberKind::kUnsigned
                     : code < 13 ? NumberKind::kSigned
                                 : NumberKind::kFloat;
  header.type.bytes = code < 10 ? 1 : code == 11 ? 2 : code < 14 ? 4 : 8;
  for (std::size_t i = 4; i < length; i += 4) {
    header.shape.push_back(byte(i) << 24U | byte(i + 1) << 16U | byte(i + 2) << 8U | byte(i + 3));
  }
  return header;
}

Header any_array_header(std::string_view bytes, const std::string& source) {
  if (bytes.starts_with("PK")) {
    reject(source, " is a zip archive; if numpy.savez wrote it, give it the extension .npz");
  }
  if (!bytes.starts_with("\x93NUMPY") && !bytes.starts_with(std::string(2, '\0'))) {
    reject(source, " is neither a .npy file nor an IDX file");
  }
  return bytes.front() == '\0' ? idx_header(bytes, source) : arrays::npy_header(bytes, source);
}

/// The bytes that the numbers take. An extent of 0 does not excuse the others from the limit.
std::uint64_t bytes_needed(const Header& header, const std::string& source) {
  std::uint64_t needed = header.type.bytes;
  for (const std::size_t extent : header.shape) {
    if (extent > kMaxArrayBytes / needed) {
      reject(source, " claims the shape ", Array{header.shape}.describe(),
             ", which is over the limit of ", kMaxArrayBytes >> 30U, " GiB");
    }
    needed *= std::max<std::size_t>(extent, 1);
  }
  return std::ranges::count(header.shape, 0U) > 0 ? 0 : needed;
}

void check_array_size(const Header& header, std::uint64_t file_size, const std::string& source) {
  const std::uint64_t needed = bytes_needed(header, source);
  const std::uint64_t found = file_size - header.length;
  if (found != needed) {
    reject(source, found < needed ? " is cut short" : " is too long", ": the shape ",
           Array{header.shape}.describe(), " needs ", needed, " bytes, but there are ",
           found < needed ? concat(found) : "more");
  }
}

/// Reorders an array that was stored with its first index fastest.
void from_fortran_order(Array& array) {
  std::vector<std::size_t> strides(array.shape.size(), array.type.bytes);
  for (std::size_t d = 1; d < strides.size(); ++d) {
    strides[d] = strides[d - 1] * array.shape[d - 1];
  }
  std::string ordered(array.bytes.size(), '\0');
  std::vector<std::size_t> index(strides.size());
  std::size_t from = 0;
  for (std::size_t to = 0; to < ordered.size(); to += array.type.bytes) {
    std::memcpy(&ordered[to], &array.bytes[from], array.type.bytes);
    for (std::size_t d = index.size(); d-- > 0;) {
      from += strides[d];
      if (++index[d] < array.shape[d]) {
        break;
      }
      from -= std::exchange(index[d], 0) * strides[d];
    }
  }
  array.bytes = std::move(ordered);
}

Array array_from(const Header& header, std::string bytes, const std::string& source) {
  check_array_size(header, bytes.size(), source);
  bytes.erase(0, header.length);
  const std::size_t width = header.type.bytes;
  if (header.big_endian != (std::endian::native == std::endian::big) && width > 1) {
    for (std::size_t first = 0; first < bytes.size(); first += width) {
      std::reverse(&bytes[first], &bytes[first] + width);
    }
  }
  Array array{header.shape, header.type, std::move(bytes)};
  if (header.fortran_order) {
    from_fortran_order(array);
  }
  return array;
}

}  // namespace

Array parse_array(std::string bytes, const std::string& source) {
  const Header header = any_array_header(bytes, source);
  return array_from(header, std::move(bytes), source);
}

Array read_array(const std::filesystem::path& path, const std::vector<std::string>& usual) {
  if (is_npz(path)) {
    return read_npz(path, usual);
  }
  static_assert(2 * kMaxNpyHeaderBytes <= ByteStream::kBlockBytes);
  const std::string source = path.string();
  ByteStream stream(path, kMaxArrayBytes + ByteStream::kBlockBytes);
  std::string bytes;
  stream.append_to(bytes);
  const Header header = any_array_header(bytes, source);
  const std::uint64_t size = header.length + bytes_needed(header, source);
  if (!stream.compressed() && stream.stored_size() >= bytes.size()) {
    check_array_size(header, stream.stored_size(), source);
  }
  bytes.reserve(std::min(size, stream.stored_size()));
  while (bytes.size() <= size && stream.append_to(bytes)) {
  }
  return array_from(header, std::move(bytes), source);
}

}  // namespace support

/// @file
/// stb_image and stb_image_write do the coding.
#include "support/tissue/image.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string_view>

#include "support/common.hpp"
#include "support/read/byte_stream.hpp"

#ifdef MFED_HAS_STB
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#endif

namespace support {

TissueImage shrunk_image(const std::uint8_t* rgb, Eigen::Index width, Eigen::Index height) {
  const Eigen::Index step = (std::max(width, height) - 1) / kMaxImageSide + 1;
  TissueImage image{.width = (width - 1) / step + 1,
                    .height = (height - 1) / step + 1,
                    .scale = 1 / static_cast<double>(step)};
  std::vector<Eigen::Index> sums;
  for (Eigen::Index top = 0; top < height; top += step) {
    const Eigen::Index rows = std::min(step, height - top);
    sums.assign(static_cast<std::size_t>(3 * width), 0);
    for (Eigen::Index row = top; row < top + rows; ++row) {
      std::ranges::transform(sums, std::span(rgb + 3 * width * row, sums.size()), sums.begin(),
                             std::plus());
    }
    for (Eigen::Index i = 0; i < 3 * image.width; ++i) {
      const Eigen::Index left = i / 3 * step;
      const Eigen::Index columns = std::min(step, width - left);
      Eigen::Index sum = 0;
      for (Eigen::Index column = left; column < left + columns; ++column) {
        sum += at(sums, 3 * column + i % 3);
      }
      image.rgb.push_back(static_cast<std::uint8_t>(sum / (rows * columns)));
    }
  }
  return image;
}

#ifdef MFED_HAS_STB

namespace {

/// stb reserves as much memory as a PNG chunk claims, before it sees whether the bytes are there.
void check_chunks(const std::filesystem::path& path, std::string_view png) {
  constexpr std::size_t kFrame = 12;  // The length, the type and the checksum.
  for (std::size_t place = 8; place + 8 <= png.size() && png.substr(place + 4, 4) != "IEND";) {
    std::size_t length = 0;
    for (const char byte : png.substr(place, 4)) {
      length = 256 * length + static_cast<unsigned char>(byte);
    }
    if (length > png.size() - place) {
      reject(path.string(), " is truncated or damaged: the chunk at byte ", place, " claims ",
             length, " bytes; copy or download it again");
    }
    place += kFrame + length;
  }
}

}  // namespace

TissueImage read_image(const std::filesystem::path& path) {
  constexpr double kMaxPixels = 250'000'000;
  constexpr double kFreePixels = 1 << 22;
  constexpr double kMaxPixelsPerByte = 2000;
  std::string bytes;
  for (ByteStream stream(path, std::uint64_t{1} << 30); stream.append_to(bytes);) {
  }
  if (!bytes.starts_with("\x89PNG") && !bytes.starts_with("\xFF\xD8")) {
    reject(path.string(), " is not a PNG or JPEG picture; save it as one");
  }
  if (bytes.starts_with("\x89PNG")) {
    check_chunks(path, bytes);
  }
  const auto* const data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const int size = static_cast<int>(bytes.size());
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(data, size, &width, &height, &channels) == 0) {
    reject(path.string(), " is damaged or too large: its header cannot be read");
  }
  const double pixels = static_cast<double>(width) * height;
  if (pixels > std::max(kFreePixels, kMaxPixelsPerByte * size)) {
    reject(path.string(), " is damaged: it claims ", width, " x ", height, " pixels in ", size,
           " bytes");
  }
  if (pixels > kMaxPixels) {
    reject(path.string(), " has ", width, " x ", height,
           " pixels; the limit is 250 million, so save a smaller copy");
  }
  const std::unique_ptr<stbi_uc, void (*)(void*)> rgb(
      stbi_load_from_memory(data, size, &width, &height, &channels, 3), stbi_image_free);
  if (!rgb) {
    reject(path.string(),
           " is truncated or damaged: its pixels cannot be read; copy or download it again");
  }
  return shrunk_image(rgb.get(), width, height);
}

std::string png_bytes(const TissueImage& image) {
  std::string bytes;
  const auto keep = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data),
                                          static_cast<std::size_t>(size));
  };
  if (stbi_write_png_to_func(keep, &bytes, static_cast<int>(image.width),
                             static_cast<int>(image.height), 3, image.rgb.data(), 0) == 0) {
    throw std::bad_alloc();
  }
  return bytes;
}

#else

TissueImage read_image(const std::filesystem::path& path) {
  reject(path.string(),
         " is a picture, and this program was built without stb; install libstb-dev and build it "
         "again");
}

std::string png_bytes(const TissueImage& /*image*/) {
  reject("this program was built without stb; install libstb-dev and build it again");
}

#endif

}  // namespace support

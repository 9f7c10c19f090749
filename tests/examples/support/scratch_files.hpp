/// @file
/// Files that the readers' tests generate, in a folder that removes itself.
#pragma once

#include <zlib.h>

#include <filesystem>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

namespace test {

class ScratchFiles {
 public:
  ScratchFiles() { std::filesystem::create_directories(root_); }
  ScratchFiles(const ScratchFiles&) = delete;
  ScratchFiles(ScratchFiles&&) = delete;
  ScratchFiles& operator=(const ScratchFiles&) = delete;
  ScratchFiles& operator=(ScratchFiles&&) = delete;
  ~ScratchFiles() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// Writes `bytes`, `copies` times over, compressed if the name ends in `.gz`.
  std::filesystem::path write(const std::string& name, std::string_view bytes, int copies = 1) {
    std::filesystem::path path = root_ / name;
    std::filesystem::create_directories(path.parent_path());
    gzFile file = gzopen(path.string().c_str(), name.ends_with(".gz") ? "wb" : "wbT");
    for (int i = 0; i < copies; ++i) {
      gzfwrite(bytes.data(), 1, bytes.size(), file);
    }
    if (gzclose(file) != Z_OK) {
      throw std::runtime_error("cannot write " + path.string());
    }
    return path;
  }

 private:
  std::filesystem::path root_ = std::filesystem::temp_directory_path() /
                                ("mfed-read-" + std::to_string(std::random_device{}()));
};

}  // namespace test

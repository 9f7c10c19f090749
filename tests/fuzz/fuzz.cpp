/// @file
/// libFuzzer's entry point. The environment variable MFED_FUZZ_TARGET names the target.
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

#include "fuzz/targets.hpp"
#include "mfed/core/error.hpp"

namespace fuzz {
namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"tables", tables},
                                                   {"matrix_market", matrix_market},
                                                   {"npy", npy},
                                                   {"idx", idx},
                                                   {"pictures", pictures},
                                                   {"studies", studies},
                                                   {"saved_models", saved_models}};
  const char* name = std::getenv("MFED_FUZZ_TARGET");
  const auto found = targets.find(name != nullptr ? name : "");
  require(found != targets.end(), "MFED_FUZZ_TARGET names a folder of tests/fuzz/seeds");
  return found->second;
}

struct TemporaryFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / mfed::detail::concat("mfed-fuzz-", getpid());

  TemporaryFolder() { require(create_directory(path), "the temporary folder is new"); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }
};

}  // namespace

void require(bool holds, std::string_view property) {
  if (!holds) {
    std::cerr << "This does not hold: " << property << '\n';
    std::abort();
  }
}

const std::filesystem::path& folder() {
  static const TemporaryFolder temporary;
  return temporary.path;
}

std::filesystem::path file_holding(const std::string& name, std::string_view bytes) {
  std::filesystem::path path = folder() / name;
  remove(path);  // Some file systems flush a file that is overwritten in place.
  require((std::ofstream(path, std::ios::binary) << bytes).flush().good(), "a file is written");
  return path;
}

std::vector<std::string_view> split_files(std::string_view input, std::size_t count) {
  std::vector<std::string_view> files;
  while (files.size() + 1 < count) {
    files.push_back(input.substr(0, input.find('\f')));
    input.remove_prefix(std::min(files.back().size() + 1, input.size()));
  }
  files.push_back(input);
  return files;
}

}  // namespace fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const fuzz::Target target = fuzz::chosen_target();
  static const bool explain = std::getenv("MFED_FUZZ_EXPLAIN") != nullptr;
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const mfed::InputError& error) {
    fuzz::require(*error.what() != '\0', "a refusal has a message");
    if (explain) {
      std::cerr << "Refused: " << error.what() << '\n';
    }
  }
  return 0;
}

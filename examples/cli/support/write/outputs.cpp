#include "support/write/outputs.hpp"

#include "mfed/io/atomic_write.hpp"
#include "support/common.hpp"

namespace support {

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   std::vector<std::filesystem::path> inputs) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const fs::path& out : outputs) {
    if (out.empty()) {
      continue;
    }
    if (out.has_parent_path() && !fs::exists(out.parent_path(), ignored) && !ignored) {
      reject("cannot write ", out.string(), ": there is no folder ", out.parent_path().string());
    }
    mfed::check_writable(out);
    const fs::path place = fs::weakly_canonical(fs::absolute(out), ignored);
    for (const fs::path& other : inputs) {
      if (!other.empty() && (place == fs::weakly_canonical(fs::absolute(other), ignored) ||
                             fs::equivalent(out, other, ignored))) {
        reject("cannot write ", out.string(), ": it is also given as another file");
      }
    }
    inputs.push_back(out);
  }
}

}  // namespace support

/// @file
/// Replaces a file in one step, so that a reader sees the old contents or the new and never a part.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "mfed/core/error.hpp"
#include "mfed/core/function_ref.hpp"

namespace mfed {
namespace detail {

/// Throws the exception of the C library call that has just failed.
[[noreturn]] inline void throw_errno() {
  throw std::system_error(errno, std::generic_category());
}

/// A new file that is removed again unless it is moved into place. Throws `std::system_error`.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& folder)
      : path_(folder / unique_name()), file_(std::fopen(path_.string().c_str(), "wbx")) {
    if (file_ == nullptr) {
      throw_errno();
    }
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (file_ != nullptr) {
      static_cast<void>(std::fclose(file_));
    }
    if (!path_.empty()) {
      std::error_code ignored;
      std::filesystem::remove(path_, ignored);
    }
  }

  /// Takes the owner, group and mode of `earlier`, as far as the system lets this user give them.
  void resemble([[maybe_unused]] const std::filesystem::path& earlier) const {
#ifndef _WIN32
    struct ::stat status{};
    if (::stat(earlier.c_str(), &status) != 0) {
      return;
    }
    const int descriptor = ::fileno(file_);
    const bool grouped = ::fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                         ::fchown(descriptor, static_cast<::uid_t>(-1), status.st_gid) == 0;
    // What one group was allowed is not handed to another.
    const ::mode_t others = status.st_mode & 0007U;
    ::fchmod(descriptor,
             grouped ? status.st_mode & 0777U : (status.st_mode & 0707U) | others << 3U);
#endif
  }

  /// Puts `bytes` on the disk and then renames the file to `target`. Call it once.
  void commit(std::string_view bytes, const std::filesystem::path& target) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
      throw_errno();
    }
    if (std::fflush(file_) != 0 || !sync() || std::fclose(std::exchange(file_, nullptr)) != 0) {
      throw_errno();
    }
    std::filesystem::rename(path_, target);
    path_.clear();
  }

 private:
  /// Short, and unrelated to the target's name, which may already be as long as names can be.
  static std::string unique_name() {
    std::random_device device;
    return concat(".mfed-", device(), "-", device(), ".tmp");
  }

  [[nodiscard]] bool sync() const {
#ifdef _WIN32
    return ::_commit(::_fileno(file_)) == 0;
#else
    return ::fsync(::fileno(file_)) == 0 || errno == EINVAL;  // EINVAL: nothing to sync to.
#endif
  }

  std::filesystem::path path_;
  std::FILE* file_;
};

/// Helps a rename survive a power cut. The new file is already in place, so failure is no error.
inline void sync_folder([[maybe_unused]] const std::filesystem::path& folder) {
#ifndef _WIN32
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) {
    ::fsync(descriptor);
    ::close(descriptor);
  }
#endif
}

/// The absolute path that `path` leads to through any symbolic links. It need not exist.
inline std::filesystem::path follow_links(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path target = std::filesystem::absolute(path);
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(target); ++links) {
    target = target.parent_path() / std::filesystem::read_symlink(target);
  }
  return target;
}

/// Whether the cause of a failed write is the path that was asked for, and not the machine.
inline bool blames_path(std::error_code code) {
  return code == std::errc::no_such_file_or_directory || code == std::errc::not_a_directory ||
         code == std::errc::permission_denied || code == std::errc::read_only_file_system ||
         code == std::errc::filename_too_long || code == std::errc::too_many_symbolic_link_levels;
}

/// Whether the system would let this process write to a file that exists.
inline bool may_write(const std::filesystem::path& path) {
#ifdef _WIN32
  return ::_waccess(path.c_str(), 2) == 0;
#else
  return ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
#endif
}

/// Calls `use(temporary, target)` with an empty file that is ready to take the place of `path`.
inline void with_replacement(const std::filesystem::path& path,
                             FunctionRef<void(TemporaryFile&, const std::filesystem::path&)> use) {
  namespace fs = std::filesystem;
  const std::string failure = concat("cannot write \"", path.string(), "\": ");
  if (path.empty()) {
    reject(failure, "the path is empty");
  }
  try {
    const fs::file_status earlier = fs::status(path);
    if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
      reject(failure, fs::is_directory(earlier) ? "it is a folder" : "it is not a regular file");
    }
    if (fs::exists(earlier) && !may_write(path)) {
      reject(failure, "it is read-only");
    }
    const fs::path target = follow_links(path);
    TemporaryFile temporary(target.parent_path());
    temporary.resemble(target);
    use(temporary, target);
  } catch (const std::system_error& error) {
    if (blames_path(error.code())) {
      reject(failure, error.code().message());
    }
    throw Error(failure + error.code().message());
  }
}

}  // namespace detail

/// Makes `bytes` the contents of `path`. An existing file keeps its owner, group and mode, and a
/// symbolic link keeps pointing at it. Only root can keep another user as the owner. On failure the
/// earlier file is intact and nothing is left behind.
/// @throws InputError if `path` cannot be a writable regular file, and Error for another cause,
///         such as a full disk. Both name the path and the cause.
inline void atomic_write(const std::filesystem::path& path, std::string_view bytes) {
  detail::with_replacement(path,
                           [&](detail::TemporaryFile& file, const std::filesystem::path& target) {
                             file.commit(bytes, target);
                             detail::sync_folder(target.parent_path());
                           });
}

/// Throws what `atomic_write` would for this path, and changes nothing. Call it before long work.
inline void check_writable(const std::filesystem::path& path) {
  detail::with_replacement(path, [](detail::TemporaryFile&, const std::filesystem::path&) {});
}

}  // namespace mfed

/// @file
/// A file is replaced whole or not at all.
#include "mfed/io/atomic_write.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/catch.hpp"

namespace test::atomic_write_test {
namespace {

namespace fs = std::filesystem;
using mfed::atomic_write;

class Folder {
 public:
  Folder() { fs::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(path), {}); }

  fs::path path = fs::temp_directory_path() / ("mfed-" + std::to_string(std::random_device{}()));
};

/// While it lives, writing past `bytes` fails as on a full disk.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  SizeLimit(const SizeLimit&) = delete;
  SizeLimit& operator=(const SizeLimit&) = delete;
  ~SizeLimit() {
    setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit earlier_{};
};

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

TEST_CASE("atomic_write creates and replaces a file, byte for byte") {
  const Folder folder;
  const fs::path file = folder.path / std::string(255, 'n');
  for (const std::string& bytes : {std::string(100000, 'x'), std::string("a\0\r\n", 4), {}}) {
    atomic_write(file, bytes);
    CHECK(contents(file) == bytes);
    CHECK(folder.entries() == 1);
  }
}

TEST_CASE("atomic_write keeps permissions and symbolic links") {
  const Folder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::create_symlink("file", folder.path / "link");
  atomic_write(folder.path / "link", "old");
  fs::permissions(folder.path / "file", owner_only);
  atomic_write(folder.path / "link", "new");
  CHECK(fs::is_symlink(folder.path / "link"));
  CHECK(contents(folder.path / "file") == "new");
  CHECK(fs::status(folder.path / "file").permissions() == owner_only);
}

TEST_CASE("A write that fails part way leaves the earlier file and nothing else") {
  const Folder folder;
  const fs::path file = folder.path / "report.html";
  atomic_write(file, "old");
  std::size_t size = 0;
  SECTION("when flushed") {
    size = 100;
  }
  SECTION("when written") {
    size = 100000;
  }
  std::string message;
  try {
    const SizeLimit limit(10);
    atomic_write(file, std::string(size, 'x'));
  } catch (const mfed::Error& error) {
    message = error.what();
  }
  CHECK_THAT(message, says(file.string()) && says(std::generic_category().message(EFBIG)));
  CHECK(contents(file) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("atomic_write refuses a path that cannot be a writable file") {
  const Folder folder;
  const fs::path missing = folder.path / "missing" / "file";
  CHECK_THROWS_AS(atomic_write(missing, "x"), mfed::InputError);
  CHECK_THROWS_WITH(atomic_write(missing, "x"), says(missing.string()) && says("No such file"));
  CHECK_THROWS_WITH(atomic_write(folder.path, "x"), says("is a folder"));
  CHECK_THROWS_WITH(atomic_write("", "x"), says("empty"));

  REQUIRE(mkfifo((folder.path / "pipe").c_str(), S_IRWXU) == 0);
  CHECK_THROWS_WITH(atomic_write(folder.path / "pipe", "x"), says("not a regular file"));
  fs::create_symlink("loop", folder.path / "loop");
  CHECK_THROWS_AS(atomic_write(folder.path / "loop", "x"), mfed::InputError);
  CHECK_THROWS_WITH(mfed::check_writable(missing), says("No such file"));
  mfed::check_writable(folder.path / "new");
  CHECK(folder.entries() == 2);
}

TEST_CASE("atomic_write may replace just the files that the system lets this user write") {
  const Folder folder;
  const fs::path file = folder.path / "kept";
  atomic_write(file, "old");
  fs::permissions(file, fs::perms::owner_read);
  if (std::ofstream(file, std::ios::app).is_open()) {  // As it is for root.
    REQUIRE(chown(file.c_str(), 1234, 5678) == 0);
    atomic_write(file, "new");
    struct stat status{};
    stat(file.c_str(), &status);
    CHECK((status.st_uid == 1234 && status.st_gid == 5678 && (status.st_mode & 0777U) == 0400));
    CHECK(contents(file) == "new");
    // Another user is refused, though the owner may write and the folder is open to all.
    fs::permissions(file, fs::perms::owner_all);
    fs::permissions(folder.path, fs::perms::all);
    REQUIRE(seteuid(4321) == 0);
    CHECK_THROWS_WITH(atomic_write(file, "x"), says("read-only"));
    REQUIRE(seteuid(0) == 0);
  } else {
    CHECK_THROWS_WITH(atomic_write(file, "x"), says("read-only"));
  }
}

}  // namespace test::atomic_write_test

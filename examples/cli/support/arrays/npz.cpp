/// @file
/// NumPy's .npz is a zip archive of .npy files, which libzip unpacks.
#include <algorithm>
#include <memory>

#include "support/arrays/array.hpp"
#include "support/common.hpp"
#include "support/read/byte_stream.hpp"
#include "support/read/names.hpp"

#ifdef MFED_HAS_WORKBOOKS
#include <zip.h>
#endif

namespace support {
namespace {

constexpr std::string_view kNpzMark = ".npz#";

}  // namespace

std::filesystem::path array_file(const std::filesystem::path& path) {
  const std::size_t mark = path.string().find(kNpzMark);
  return mark == std::string::npos ? path.string()
                                   : path.string().substr(0, mark + kNpzMark.size() - 1);
}

bool is_npz(const std::filesystem::path& path) {
  return fold_name(array_file(path).extension().string()) == ".npz";
}

#ifdef MFED_HAS_WORKBOOKS

namespace {

using NpzArchive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

NpzArchive open_npz(const std::filesystem::path& file) {
  static_cast<void>(ByteStream(file, kMaxArrayBytes));  // It says why a file cannot be opened.
  NpzArchive archive(zip_open(file.string().c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    reject(file.string(), " is damaged, cut short, or not a .npz file");
  }
  return archive;
}

}  // namespace

std::vector<std::string> npz_names(const std::filesystem::path& path) {
  const NpzArchive archive = open_npz(array_file(path));
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
  check_within<zip_uint64_t>("the number of arrays in " + array_file(path).string(), count, 1,
                             kMaxNpzArrays);
  std::vector<std::string> names;
  for (zip_uint64_t i = 0; i < count; ++i) {
    const char* name = zip_get_name(archive.get(), i, 0);
    const std::string_view text = name == nullptr ? "" : name;
    names.emplace_back(text.substr(0, text.rfind(".npy")));
  }
  return names;
}

Array read_npz(const std::filesystem::path& path, const std::vector<std::string>& usual) {
  const std::string file = array_file(path).string();
  const std::vector<std::string> names = npz_names(path);
  const bool named = file != path.string();
  const std::vector wanted = named ? std::vector{path.string().substr(file.size() + 1)} : usual;
  std::vector<std::size_t> found(!named && names.size() == 1 ? 1 : 0);
  for (std::size_t i = 0; i < wanted.size() && found.empty(); ++i) {
    found = matching_names(wanted[i], names);
  }
  if (found.size() != 1) {
    reject(file, named ? " has no array " + in_quotes(wanted.front()) : " holds several arrays",
           "; choose one as in ", file, "#NAME", name_hint(named ? wanted.front() : "", names));
  }
  const std::string source = concat(file, "#", names[found.front()]);
  const NpzArchive archive = open_npz(file);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(archive.get(), found.front(), 0), zip_fclose);
  const std::uint64_t most = std::clamp(kMaxExpansion * std::filesystem::file_size(file),
                                        kFreeExpansionBytes, kMaxArrayBytes);
  std::string bytes;
  std::string block(ByteStream::kBlockBytes, '\0');
  for (zip_int64_t count = 1; count > 0;) {
    count = member ? zip_fread(member.get(), block.data(), block.size()) : -1;
    if (count < 0) {
      reject(source, " is damaged or truncated; save it or copy it again");
    }
    bytes.append(block, 0, static_cast<std::size_t>(count));
    if (bytes.size() > most) {
      reject(source, " is too large: a file of its size may unpack to ", most,
             " bytes; if it is genuine, save it without compression");
    }
  }
  return parse_array(std::move(bytes), source);
}

#else

std::vector<std::string> npz_names(const std::filesystem::path& path) {
  reject(path.string(),
         " is a .npz file, and this program was built without libzip; save the array with "
         "numpy.save, or install libzip-dev and libexpat1-dev and build it again");
}

Array read_npz(const std::filesystem::path& path, const std::vector<std::string>& /*usual*/) {
  npz_names(path);
  return {};
}

#endif

}  // namespace support

/// @file
/// The HDF5 C library behind Hdf5Node. A dataset's claims are checked when it is opened.
#include "support/hdf5/hdf5.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <functional>
#include <string_view>
#include <utility>

#include "support/common.hpp"
#include "support/hdf5/apart.hpp"
#include "support/read/byte_stream.hpp"
#include "support/read/names.hpp"
#include "support/read/text.hpp"
#include "support/write/format.hpp"

#ifdef MFED_HAS_HDF5
#include <hdf5.h>
#endif

namespace support {
namespace {

double element_count(const Hdf5Node::Extent& extent) {
  double count = 1;
  for (const std::size_t each : extent) {
    count *= static_cast<double>(each);
  }
  return count;
}

void check_list_size(const Hdf5Node& node) {
  if (element_count(node.shape) > kMaxHdf5List) {
    reject(node.location, " has ", element_count(node.shape), " elements; the limit is ",
           kMaxHdf5List);
  }
}

}  // namespace

Hdf5Node::Pointer Hdf5Node::get(const std::string& name) const {
  Pointer member = find(name);
  if (!member) {
    reject(location, " has no ", in_quotes(name));
  }
  return member;
}

std::vector<double> Hdf5Node::numbers() const {
  check_list_size(*this);
  std::vector<double> all;
  read(Extent(shape.size()), shape, all);
  return all;
}

std::size_t Hdf5Node::length() const {
  if (shape.size() != 1) {
    reject(location, " should be a list, but it has ", shape.size(), " dimensions");
  }
  return shape.front();
}

bool is_hdf5(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string start(4, '\0');
  return std::filesystem::is_regular_file(path, ignored) &&
         (path.extension() == ".h5" || path.extension() == ".h5ad" ||
          (std::ifstream(path, std::ios::binary).read(start.data(), 4) && start == "\x89HDF"));
}

#ifdef MFED_HAS_HDF5

namespace {

/// Deflate packs no more tightly than this, so a dataset that claims more is not all there.
constexpr double kMaxHdf5Expansion = 1100;
constexpr double kFreeHdf5Bytes = 1 << 22;

/// Owns one of the library's identifiers.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {}
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  ~Hdf5Id() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

class OpenHdf5Node final : public Hdf5Node {
 public:
  OpenHdf5Node(hid_t id, std::string where, double file_bytes, std::shared_ptr<void> blame)
      : blame_(std::move(blame)), id_(id), file_bytes_(file_bytes) {
    location = std::move(where);
    if (checked(H5Iget_type(checked(id))) == H5I_DATASET) {
      inspect_dataset();
    } else if (H5Iget_type(id) != H5I_GROUP) {
      kind = Kind::kOther;
    }
  }

  std::vector<std::string> members() const override {
    H5G_info_t group{};
    if (kind == Kind::kGroup) {
      checked(H5Gget_info(id_, &group));
    }
    std::vector<std::string> names;
    for (hsize_t i = 0; i < group.nlinks; ++i) {
      const auto get_name = [&](char* name, std::size_t room) {
        return static_cast<std::size_t>(checked(
            H5Lget_name_by_idx(id_, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, room, H5P_DEFAULT)));
      };
      std::string& name = names.emplace_back(get_name(nullptr, 0), '\0');
      get_name(name.data(), name.size() + 1);
    }
    return names;
  }

  Pointer find(const std::string& name) const override {
    // A name with a slash is a path, which could pass through a link.
    if (kind != Kind::kGroup || name.empty() || name.find('/') != std::string::npos ||
        checked(H5Lexists(id_, name.c_str(), H5P_DEFAULT)) == 0) {
      return nullptr;
    }
    const std::string where = concat(location, is_root_ ? ", /" : "/", name);
    H5L_info_t link{};
    checked(H5Lget_info(id_, name.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) {
      reject(where, " is a link, which is not followed; save the data in the file itself");
    }
    auto member = std::make_shared<OpenHdf5Node>(H5Oopen(id_, name.c_str(), H5P_DEFAULT), where,
                                                 file_bytes_, blame_);
    member->is_root_ = false;
    return member;
  }

  std::string attribute(const std::string& name) const override {
    if (checked(H5Aexists(id_, name.c_str())) == 0) {
      return {};
    }
    const Hdf5Id held(checked(H5Aopen(id_, name.c_str(), H5P_DEFAULT)));
    const Hdf5Id type(checked(H5Aget_type(held)));
    if (H5Tget_class(type) != H5T_STRING ||
        H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(held))) != 1) {
      return {};
    }
    return read_texts(type, 1, 1,
                      [&](std::size_t, std::size_t, void* to) { return H5Aread(held, type, to); })
        .front();
  }

  void read(const Extent& start, const Extent& count, std::vector<double>& block) const override {
    if (kind != Kind::kIntegers && kind != Kind::kReals) {
      reject(location, " should hold numbers");
    }
    block.resize(static_cast<std::size_t>(element_count(count)));
    if (!block.empty()) {
      checked(read_box(H5T_NATIVE_DOUBLE, start, count, block.data()));
    }
  }

  std::vector<std::string> texts() const override {
    if (kind != Kind::kText) {
      reject(location, " should hold text");
    }
    check_list_size(*this);
    const Hdf5Id type(checked(H5Dget_type(id_)));
    const std::size_t count = length();
    return read_texts(type, count, (1024 / chunk[0] + 1) * chunk[0],
                      [&](std::size_t first, std::size_t some, void* to) {
                        return read_box(type, {first}, {some}, to);
                      });
  }

 private:
  [[noreturn]] void reject_damage(std::string_view sign) const {
    reject(location, " is damaged: ", sign, "; copy or download the file again");
  }

  /// The library reports every failure by a negative result.
  template <class Result>
  Result checked(Result result) const {
    if (result < 0) {
      reject_damage(concat("it cannot be read, unless it needs a newer HDF5 library than this ",
                           H5_VERS_MAJOR, ".", H5_VERS_MINOR));
    }
    return result;
  }

  void inspect_dataset() {
    const Hdf5Id storage(checked(H5Dget_create_plist(id_)));
    const H5D_layout_t layout = checked(H5Pget_layout(storage));
    if (layout == H5D_VIRTUAL || H5Pget_external_count(storage) != 0) {
      reject(location, " is stored in other files, which are not read; save it in the file itself");
    }
    check_filters(storage);
    const Hdf5Id space(checked(H5Dget_space(id_)));
    std::vector<hsize_t> extent(H5S_MAX_RANK);
    const int rank = checked(H5Sget_simple_extent_dims(space, extent.data(), nullptr));
    shape.assign(extent.begin(), extent.begin() + rank);
    std::ranges::fill(extent, 1);
    if (layout == H5D_CHUNKED && H5Pget_chunk(storage, rank, extent.data()) != rank) {
      reject_damage("its chunks have the wrong shape");
    }
    chunk.assign(extent.begin(), extent.begin() + rank);
    const Hdf5Id type(checked(H5Dget_type(id_)));
    const H5T_class_t held = H5Tget_class(type);
    kind = held == H5T_INTEGER || held == H5T_ENUM ? Kind::kIntegers
           : held == H5T_FLOAT                     ? Kind::kReals
           : held == H5T_STRING                    ? Kind::kText
                                                   : Kind::kOther;
    const double claimed = std::max(element_count(shape), element_count(chunk)) *
                           static_cast<double>(H5Tget_size(type));
    const double stored = std::min(static_cast<double>(H5Dget_storage_size(id_)), file_bytes_);
    const double expansion = H5Pget_nfilters(storage) > 0 ? kMaxHdf5Expansion : 1;
    if (element_count(chunk) == 0 ||
        (element_count(shape) > 0 &&
         (stored == 0 || claimed > std::max(kFreeHdf5Bytes, expansion * stored)))) {
      reject_damage(concat("it claims ", claimed, " bytes, but only ", stored, " are stored"));
    }
  }

  void check_filters(hid_t storage) const {
    for (int i = 0; i < H5Pget_nfilters(storage); ++i) {
      std::string name(32, '\0');
      const H5Z_filter_t filter =
          H5Pget_filter2(storage, static_cast<unsigned>(i), nullptr, nullptr, nullptr, name.size(),
                         name.data(), nullptr);
      if (H5Zfilter_avail(checked(filter)) <= 0) {
        reject(
            location, " is compressed with filter ", filter, " ",
            in_quotes(name.substr(0, name.find('\0'))),
            ", for which the HDF5 library has no plugin here; save the file with gzip compression");
      }
    }
  }

  herr_t read_box(hid_t type, const Extent& start, const Extent& count, void* to) const {
    const std::vector<hsize_t> first(start.begin(), start.end());
    const std::vector<hsize_t> extent(count.begin(), count.end());
    const Hdf5Id in_file(checked(H5Dget_space(id_)));
    const Hdf5Id in_memory(
        checked(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr)));
    if (!shape.empty()) {
      checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, extent.data(),
                                  nullptr));
    }
    return H5Dread(id_, type, in_memory, in_file, H5P_DEFAULT, to);
  }

  /// Reads the given number of texts, from the given one on.
  using TextReader = std::function<herr_t(std::size_t, std::size_t, void*)>;

  /// Each text is followed by a NUL. In the file they have one padded width, or each has its own.
  std::string joined_texts(hid_t type, std::size_t count, std::size_t block,
                           const TextReader& read_into) const {
    std::string joined;
    for (std::size_t first = 0; first < count; first += block) {
      const std::size_t some = std::min(block, count - first);
      if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> held(some);
        checked(read_into(first, some, static_cast<void*>(held.data())));
        for (char* text : held) {
          joined.append(text != nullptr ? text : "") += '\0';
          H5free_memory(text);
        }
      } else {
        const std::size_t width = H5Tget_size(type);
        std::string held(some * width, '\0');
        checked(read_into(first, some, held.data()));
        for (std::size_t i = 0; i < some; ++i) {
          const std::string_view text = std::string_view(held).substr(i * width, width);
          joined.append(trim(text.substr(0, text.find('\0')))) += '\0';
        }
      }
      if (joined.size() > kMaxTextBytes) {
        reject(location, " is too large: the limit is ", kMaxTextBytes, " bytes");
      }
    }
    return joined;
  }

  /// Texts of their own widths lie in a heap that has no checksum, and the library trusts it.
  std::vector<std::string> read_texts(hid_t type, std::size_t count, std::size_t block,
                                      const TextReader& read_into) const {
    const auto work = [&] { return joined_texts(type, count, block, read_into); };
    const auto joined = H5Tis_variable_str(type) > 0 ? run_apart(work, 1 + count / 20'000) : work();
    if (!joined) {
      reject_damage("its texts cannot be read");
    }
    std::vector<std::string> all;
    for (std::size_t start = 0; start < joined->size(); start += all.back().size() + 1) {
      all.emplace_back(&(*joined)[start]);
    }
    return all;
  }

  std::shared_ptr<void> blame_;  // For crashes while the file is open.
  Hdf5Id id_;
  double file_bytes_;
  bool is_root_ = true;
};

}  // namespace

Hdf5Node::Pointer open_hdf5(const std::filesystem::path& path) {
  const ByteStream stream(path, UINT64_MAX);
  if (stream.compressed()) {
    reject(path.string(), " is gzipped, and an HDF5 file cannot be read so; decompress it first");
  }
  H5dont_atexit();  // After a damaged file, the library's own clean-up prints complaints.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // The library trusts much of a file, and some damage crashes it.
  const std::shared_ptr<void> blame = blame_crashes(
      concat("mfed: ", printable(path.string()),
             " is damaged: the HDF5 library crashed on it; copy or download the file again"));
  const Hdf5Id file(H5Fopen(path.string().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (file < 0) {
    reject(path.string(), " cannot be opened as HDF5: it is truncated or damaged, of another ",
           "format, or being written by another program");
  }
  return std::make_shared<OpenHdf5Node>(H5Oopen(file, "/", H5P_DEFAULT), path.string(),
                                        static_cast<double>(stream.stored_size()), blame);
}

#else

Hdf5Node::Pointer open_hdf5(const std::filesystem::path& path) {
  reject(path.string(), " is an HDF5 file, and this program was built without the HDF5 library; ",
         "install libhdf5-dev and build it again");
}

#endif

}  // namespace support

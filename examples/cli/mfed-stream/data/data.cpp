#include "mfed-stream/data/data.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "mfed-stream/data/frame_table.hpp"
#include "support/arrays/array.hpp"
#include "support/common.hpp"
#include "support/read/names.hpp"

namespace stream {
namespace {

using mfed::Index;

mfed::ecbnn::Sequences array_sequences(const std::filesystem::path& path) {
  const auto array = std::make_shared<const support::Array>(
      support::read_array(path, {"x", "frames", "sequences", "data", "arr_0"}));
  const std::size_t rank = array->shape.size();
  if (rank < 3 || rank > 4 || array->size() == 0) {
    support::reject(path.string(), " is ", array->describe(),
                    "; it must be sequences x frames x features, or sequences x frames x ",
                    "height x width, and not empty");
  }
  const auto extent = [&](std::size_t d) { return static_cast<Index>(array->shape[d]); };
  mfed::ecbnn::Sequences data{extent(0), extent(1), {extent(rank - 1), rank == 4 ? extent(2) : 0}};
  data.read = [array, length = data.length](Index i, Index t, std::span<double> frame) {
    array->read(static_cast<std::size_t>(i * length + t) * frame.size(), frame);
  };
  data.lengths.assign(array->shape[0], data.length);
  return data;
}

void set_lengths(mfed::ecbnn::Sequences& data, const std::filesystem::path& path) {
  std::vector<double> lengths;
  if (is_table(path)) {
    const support::Table table =
        support::read_table(path, {.columns = {"length"}, .header_optional = true});
    lengths = table.numbers(table.column("length"));
  } else {
    const support::Array array = support::read_array(path, {"lengths"});
    lengths.resize(array.size());
    array.read(0, lengths);
  }
  if (std::ssize(lengths) != data.count) {
    support::reject(path.string(), " has ", lengths.size(), " lengths, but there are ", data.count,
                    " sequences");
  }
  for (Index i = 0; i < data.count; ++i) {
    const double length = support::at(lengths, i);
    if (length != std::floor(length) || length < 1 ||
        length > static_cast<double>(data.length_of(i))) {
      support::reject(path.string(), ": the length of sequence ", i, " is ", length,
                      "; it must be a whole number from 1 to ", data.length_of(i));
    }
    support::at(data.lengths, i) = static_cast<Index>(length);
  }
}

void drop_padding(mfed::ecbnn::Sequences& data) {
  std::vector<double> frame(static_cast<std::size_t>(data.shape.size()));
  for (Index i = 0; i < data.count; ++i) {
    for (Index& length = support::at(data.lengths, i); length > 1; --length) {
      data.read(i, length - 1, frame);
      if (!std::ranges::all_of(frame, [](double value) { return std::isnan(value); })) {
        break;
      }
    }
  }
  if (std::ranges::min(data.lengths) == data.length) {
    data.lengths.clear();
  }
}

}  // namespace

bool is_table(const std::filesystem::path& path) {
  const std::filesystem::path file = support::table_file(path);
  const std::string extension =
      support::fold_name((file.extension() == ".gz" ? file.stem() : file).extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".txt" || extension == ".xlsx";
}

Frames read_frames(const std::filesystem::path& path, const std::filesystem::path& lengths,
                   const mfed::ecbnn::FrameShape& shape, const std::vector<std::string>& features) {
  Frames frames = is_table(path) ? frames_of(support::read_table(path), features)
                                 : Frames{array_sequences(path)};
  if (!lengths.empty()) {
    set_lengths(frames.data, lengths);
  } else if (support::is_npz(path) && support::array_file(path) == path &&
             std::ranges::count(support::npz_names(path), "lengths") > 0) {
    set_lengths(frames.data, support::array_file(path));
  }
  validate(frames.data, path.string(), shape);
  drop_padding(frames.data);
  return frames;
}

std::vector<std::filesystem::path> files_of(const std::vector<std::string>& inputs) {
  std::vector<std::filesystem::path> files(inputs.size());
  std::ranges::transform(inputs, files.begin(), [](const std::string& input) {
    return support::array_file(support::table_file(input));
  });
  return files;
}

}  // namespace stream

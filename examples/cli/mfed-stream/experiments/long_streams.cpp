/// @file
/// The two tasks that are one long stream. A model is given the source and the stream's unlabelled
/// start. Each task also has a stream with no drift, and one in which a class has 85% of the
/// frames.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "mfed-stream/experiments/tasks.hpp"
#include "mfed/core/random.hpp"
#include "support/common.hpp"

namespace stream {
namespace {

using support::at;

constexpr Index kSourceFrames = 1200;
constexpr Index kSourceLength = 40;

struct LabelledFrames {
  Eigen::MatrixXd frames;
  std::vector<Index> labels;

  [[nodiscard]] LabelledFrames at_rows(const std::vector<Index>& rows) const {
    LabelledFrames result{Eigen::MatrixXd(frames.rows(), std::ssize(rows)), {}};
    for (const Index row : rows) {
      result.frames.col(std::ssize(result.labels)) = frames.col(row);
      result.labels.push_back(at(labels, row));
    }
    return result;
  }
};

/// Adds a stream as a test set, with a training set that has its first `start` frames.
void add_stream(Task& task, const char* name, const LabelledFrames& source,
                const LabelledFrames& stream, Index start) {
  const ecbnn::Sequences whole =
      ecbnn::sequences_of(stream.frames, stream.frames.cols(), stream.labels);
  task.tests.push_back({.name = name, .data = whole, .training = task.training.size()});
  task.training.push_back(
      {ecbnn::sequences_of(source.frames, kSourceLength, source.labels), whole.part(1, 0, start)});
}

void shuffle_rows(std::span<Index> rows, mfed::Rng& rng) {
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::swap(at(rows, i), at(rows, i + rng.below(std::ssize(rows) - i)));
  }
}

/// Two classes at radius 2, with unit noise in eight dimensions, which turn from `first` to `last`
/// degrees.
LabelledFrames turning_gaussians(Index count, double first, double last, double share,
                                 mfed::Rng& rng) {
  LabelledFrames result{Eigen::MatrixXd(8, count), {}};
  for (Index t = 0; t < count; ++t) {
    const double degrees =
        std::lerp(first, last, static_cast<double>(t) / static_cast<double>(count));
    result.labels.push_back(rng.uniform() < share ? 0 : 1);
    for (double& value : result.frames.col(t)) {
      value = rng.normal();
    }
    const double radius = result.labels.back() == 0 ? 2 : -2;
    result.frames(0, t) += radius * std::cos(degrees * std::numbers::pi / 180);
    result.frames(1, t) += radius * std::sin(degrees * std::numbers::pi / 180);
  }
  return result;
}

/// The sensors' readings span many powers of ten, so each becomes its signed log(1 + |x|).
LabelledFrames read_gases(const std::filesystem::path& folder, const support::Array& batches) {
  const support::Array x = support::read_array(folder / "gas_x.npy");
  const support::Array y = support::read_array(folder / "gas_y.npy");
  if (x.shape.size() != 2 || x.size() == 0 || y.size() != x.shape[0] ||
      batches.size() != y.size()) {
    support::reject("gas_x.npy is ", x.describe(), ", gas_y.npy ", y.describe(),
                    " and gas_batch.npy ", batches.describe(),
                    "; they must be rows x features, rows and rows");
  }
  LabelledFrames all{Eigen::MatrixXd(x.shape[1], x.shape[0]), {}};
  x.read(0, {all.frames.data(), x.size()});
  for (double& value : all.frames.reshaped()) {
    value = std::copysign(std::log1p(std::abs(value)), value);
  }
  for (std::size_t row = 0; row < y.size(); ++row) {
    support::check_within(support::concat("row ", row, " of gas_y.npy"), y.at(row), 0, 9999);
    all.labels.push_back(static_cast<Index>(y.at(row)));
  }
  return all;
}

}  // namespace

Task gaussians_task() {
  constexpr Index kFrames = 3000;
  constexpr Index kStart = 300;
  mfed::Rng rng(1);
  Task task{.title = "Turning Gaussians",
            .note =
                "Accuracy of frames. The source covers 30 degrees, and the stream turns a full "
                "circle more in 3,000 frames, or for 'fast' in 600. Training has its first tenth.",
            .options = {.steps = 1000}};
  const LabelledFrames source = turning_gaussians(kSourceFrames, -30, 0, 0.5, rng);
  add_stream(task, "turning", source, turning_gaussians(kFrames, 0, 360, 0.5, rng), kStart);
  add_stream(task, "fast", source, turning_gaussians(kFrames / 5, 0, 360, 0.5, rng), kStart / 5);
  add_stream(task, "no drift", source, turning_gaussians(kFrames, -15, -15, 0.5, rng), kStart);
  add_stream(task, "one class", source, turning_gaussians(kFrames, -15, -15, 0.85, rng), kStart);
  return task;
}

Task gas_task(const std::filesystem::path& folder) {
  const support::Array batches = support::read_array(folder / "gas_batch.npy");
  const LabelledFrames all = read_gases(folder, batches);
  const auto batch_of = [&](Index row) { return batches.at(static_cast<std::size_t>(row)); };
  std::vector<Index> rows(all.labels.size());
  std::iota(rows.begin(), rows.end(), 0);
  const auto early = std::ranges::count_if(rows, [&](Index row) { return batch_of(row) <= 2; });
  if (!std::ranges::is_sorted(rows, {}, batch_of) || early <= kSourceFrames + 20 ||
      early == std::ssize(rows)) {
    support::reject("gas_batch.npy has ", early, " of ", rows.size(),
                    " rows in batches 1 and 2; it must be in order, with over ", kSourceFrames + 20,
                    " rows in those and some in later ones");
  }
  mfed::Rng rng(1);
  const std::vector<Index> later(rows.begin() + early, rows.end());
  std::vector<Index> mixed = later;
  for (auto first = mixed.begin(); first != mixed.end();) {
    const auto end = std::ranges::upper_bound(first, mixed.end(), batch_of(*first), {}, batch_of);
    shuffle_rows({first, end}, rng);
    first = end;
  }
  const auto start = std::ranges::count(later, batch_of(later.front()), batch_of);
  shuffle_rows({rows.begin(), rows.begin() + early}, rng);
  std::vector<Index> known(rows.begin(), rows.begin() + kSourceFrames);
  const std::vector<Index> rest(rows.begin() + kSourceFrames, rows.begin() + early);
  std::vector<Index> skewed;
  for (int draw = 0; draw < 100'000 && skewed.size() < 1000; ++draw) {
    // Seventeen rows in twenty are of one class. A row of the wrong kind is drawn again.
    const bool common = skewed.size() % 20 < 17;
    if (const Index row = at(rest, rng.below(std::ssize(rest)));
        (at(all.labels, row) == at(all.labels, rest[0])) == common) {
      skewed.push_back(row);
    }
  }
  shuffle_rows(skewed, rng);
  Task task{.title = "Gas sensors",
            .note =
                "Accuracy of frames. The source is 1,200 rows of batches 1 and 2, and the stream "
                "is the later batches, of which training has the first. 'no drift' and 'one class' "
                "are the other rows of batches 1 and 2, of which training has half.",
            .options = {.steps = 1000}};
  const LabelledFrames source = all.at_rows(known);
  std::ranges::sort(known);
  add_stream(task, "shuffled", source, all.at_rows(mixed), start);
  add_stream(task, "in order", all.at_rows(known), all.at_rows(later), start);
  add_stream(task, "no drift", source, all.at_rows(rest), std::ssize(rest) / 2);
  add_stream(task, "one class", source, all.at_rows(skewed), std::ssize(skewed) / 2);
  return task;
}

}  // namespace stream

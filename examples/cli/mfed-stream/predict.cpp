#include <array>
#include <limits>
#include <ostream>
#include <tuple>
#include <vector>

#include "mfed-stream/commands.hpp"
#include "mfed-stream/data/data.hpp"
#include "mfed/ecbnn/stream/evaluate.hpp"
#include "mfed/io/ecbnn.hpp"
#include "support/arrays/array.hpp"
#include "support/common.hpp"
#include "support/write/format.hpp"
#include "support/write/outputs.hpp"

namespace stream {

void predict(const PredictArguments& arguments, const Console& console) {
  using mfed::Index;
  using mfed::ecbnn::Domain;
  support::check_outputs({arguments.out, arguments.disagreement, arguments.misfit},
                         files_of({arguments.model, arguments.frames, arguments.lengths}));
  const mfed::ecbnn::Checkpoint<> saved = mfed::ecbnn::load_checkpoint(arguments.model);
  if (!saved.done()) {
    console.messages << "Note: this model's training stopped early, after step " << saved.step()
                     << ".\n";
  }
  const mfed::ecbnn::Sequences data =
      read_frames(arguments.frames, arguments.lengths, saved.model.architecture().frame,
                  saved.model.scaling().names)
          .data;
  const std::array shape{static_cast<std::size_t>(data.count),
                         static_cast<std::size_t>(data.length),
                         static_cast<std::size_t>(saved.model.architecture().classes)};
  mfed::ecbnn::Stream<> live(
      saved.model, {.domain = arguments.domain == "source" ? Domain::source : Domain::target,
                    .filter = !arguments.no_filter});
  std::vector<float> probabilities;
  std::vector<float> disagreement;
  std::vector<float> misfit;
  Index lost = 0;
  std::string first_lost;
  mfed::ecbnn::predict(live, data, [&](Index i, const mfed::ecbnn::Prediction<>& answer) {
    const auto append = [&](std::vector<float>& all, const auto& part, std::size_t each) {
      all.insert(all.end(), part.data(), part.data() + part.size());
      all.resize(static_cast<std::size_t>(i + 1) * shape[1] * each,
                 std::numeric_limits<float>::quiet_NaN());
    };
    append(probabilities, answer.probabilities, shape[2]);
    append(disagreement, answer.disagreement, 1);
    append(misfit, answer.misfit, 1);
    for (Index t = 0; t < data.length_of(i); ++t) {
      if (answer.lost(t) && lost++ == 0) {
        first_lost = support::concat("frame ", t, " of sequence ", i);
      }
    }
  });
  mfed::atomic_write(arguments.out, support::to_npy(shape, probabilities));
  for (const auto& [path, values] :
       {std::tie(arguments.disagreement, disagreement), std::tie(arguments.misfit, misfit)}) {
    if (!path.empty()) {
      mfed::atomic_write(path, support::to_npy(std::span(shape).first(2), values));
    }
  }
  if (lost > 0) {
    console.messages << "Warning: the stream had lost track at " << lost
                     << " frames, the first being " << first_lost
                     << ". They are unlike any class of the source, so do not rely on "
                     << "their answers. --misfit FILE shows which they are.\n";
  }
  console.results << "Wrote " << shape[0] << " sequences x " << shape[1] << " frames x " << shape[2]
                  << " classes to " << support::printable(arguments.out) << ".\n";
}

}  // namespace stream

/// @file
/// Where a network's numbers live. A layer holds only their addresses within one flat vector, so a
/// network is copied, saved and optimised as a whole, and several threads can read it at once.
#pragma once

#include <string>
#include <vector>

#include "mfed/autodiff/reverse/tape.hpp"
#include "mfed/core/random.hpp"

namespace mfed::nn {

/// The place of one matrix in a flat vector.
struct Slot {
  Index offset = 0;
  Index rows = 0;
  Index cols = 0;
};

/// How a matrix is initialised: uniformly, within `spread` of `centre`.
struct Initial {
  double centre = 0;
  double spread = 0;
};

/// Holds the learned numbers and the running statistics of a whole network.
template <ad::Real T>
class Parameters {
 public:
  explicit Parameters(const Rng& rng = Rng()) : rng_(rng) {}

  /// Makes room for a matrix that is learned.
  Slot add(const std::string& name, Index rows, Index cols, Initial initial = {}) {
    return extend(values, name, rows, cols, initial);
  }

  /// Makes room for a matrix that is measured, such as a running mean.
  Slot add_statistic(const std::string& name, Index rows, Index cols, double start) {
    return extend(statistics, name, rows, cols, {.centre = start});
  }

  /// Every name and shape in order, as in "head.weight 10x64".
  const std::vector<std::string>& layout() const { return layout_; }

  std::vector<T> values;
  std::vector<T> statistics;

 private:
  /// The most numbers that a network may have.
  static constexpr Index kLimit = Index{1} << 26U;

  Slot extend(std::vector<T>& numbers, const std::string& name, Index rows, Index cols,
              Initial initial) {
    const Slot slot{std::ssize(numbers), rows, cols};
    if (rows < 1 || cols < 1 || rows > (kLimit - slot.offset) / cols) {
      detail::reject(name, " would be ", rows, "x", cols, "; it must not be empty, and a network ",
                     "holds at most ", kLimit, " numbers");
    }
    for (Index i = 0; i < rows * cols; ++i) {
      numbers.push_back(static_cast<T>(initial.centre + initial.spread * rng_.uniform(-1, 1)));
    }
    layout_.push_back(detail::concat(name, " ", rows, "x", cols));
    return slot;
  }

  std::vector<std::string> layout_;
  Rng rng_;
};

/// The context of one forward pass through a network. Layers take a sample to a column.
template <ad::Real T>
struct Pass {
  Tape<T>* tape = nullptr;
  const Parameters<T>* parameters = nullptr;
  T* gradient = nullptr;  ///< Laid out as `values`. Without it the parameters are constants.
  T* running = nullptr;   ///< Laid out as `statistics`. If given, batch norm updates it.
  Rng* rng = nullptr;     ///< Given in training only: it switches on dropout and batch statistics.
  Index split = 0;        ///< This many leading samples have batch-norm statistics of their own.
  /// If positive outside training, batch norm moves `running` by this share towards the batch's
  /// statistics, and then uses it.
  double adaptation = 0;

  bool training() const { return rng != nullptr; }

  /// The matrix at `slot`, on the tape.
  Var<T> operator[](const Slot& slot) const {
    const ad::ConstView<T> value(parameters->values.data() + slot.offset, slot.rows, slot.cols);
    return gradient == nullptr
               ? tape->reference(value)
               : tape->parameter(value, ad::View<T>(gradient + slot.offset, slot.rows, slot.cols));
  }

  /// The same pass, with parameters that do not learn from it.
  Pass frozen() const { return {tape, parameters, nullptr, nullptr, rng, split}; }
};

}  // namespace mfed::nn

/// @file
/// Operations that rearrange the entries of matrices on a tape.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>
#include <string_view>

#include "mfed/autodiff/reverse/sweep.hpp"
#include "mfed/autodiff/reverse/tape.hpp"

namespace mfed::detail {

/// Where a small matrix lies in a large one.
struct Window {
  Index row;
  Index column;
  Index rows;
  Index cols;

  /// Calls `visit(offset in the large, offset in the small, count)` for each unbroken run.
  template <std::invocable<Index, Index, Index> Visit>
  void for_each_run(Index large_rows, const Visit& visit) const {
    if (rows == large_rows) {
      visit(column * rows, 0, rows * cols);
      return;
    }
    for (Index j = 0; j < cols; ++j) {
      visit((column + j) * large_rows + row, j * rows, rows);
    }
  }

  template <class T>
  void paste(ad::View<T>& large, const T* piece) const {
    for_each_run(large.rows(), [&](Index outer, Index inner, Index count) {
      std::copy_n(piece + inner, count, large.data() + outer);
    });
  }

  /// The reverse of `paste`, for gradients.
  template <class T>
  void collect(const ad::ConstView<T>& large, T* piece) const {
    for_each_run(large.rows(), [&](Index outer, Index inner, Index count) {
      add_run(piece + inner, count, large.data() + outer);
    });
  }
};

template <ad::Real T>
struct Block {
  Window window;

  void forward(const ad::ForwardStep<T>& step) const {
    const ad::ConstView<T> x = step.input(0);
    const auto [row, column, rows, cols] = window;
    if (std::min({row, column, rows, cols}) < 0 || rows > x.rows() - row ||
        cols > x.cols() - column) {
      step.reject("a ", rows, "x", cols, " block at row ", row, ", column ", column,
                  " does not lie within ", shape_of(x));
    }
    if (rows == x.rows()) {
      step.share_output(x.data() + column * rows, rows, cols);
      return;
    }
    T* y = step.output(rows, cols).data();
    window.for_each_run(x.rows(), [&](Index outer, Index inner, Index count) {
      std::copy_n(x.data() + outer, count, y + inner);
    });
  }

  void backward(const ad::BackwardStep<T>& step) const {
    ad::View<T> target = step.input_gradient(0);
    const T* g = step.output_gradient().data();
    window.for_each_run(target.rows(), [&](Index outer, Index inner, Index count) {
      add_run(target.data() + outer, count, g + inner);
    });
  }
};

template <ad::Real T>
struct Reshape {
  Index rows;
  Index cols;

  void forward(const ad::ForwardStep<T>& step) const {
    const ad::ConstView<T> x = step.input(0);
    if (rows < 0 || cols < 0 || checked_size("reshape", rows, cols) != x.size()) {
      step.reject("the entries of ", shape_of(x), " do not make ", rows, "x", cols);
    }
    step.share_output(x.data(), rows, cols);
  }

  void backward(const ad::BackwardStep<T>& step) const {
    add_run(step.input_gradient(0).data(), rows * cols, step.output_gradient().data());
  }
};

template <ad::Real T>
struct Transpose {
  /// Calls `visit(entry of out, entry of in)` in bands narrow enough to stay in the cache.
  template <class Visit>
  static void for_each_pair(T* out, const ad::ConstView<T>& in, const Visit& visit) {
    constexpr Index kBand = 16;
    for (Index first = 0; first < in.cols(); first += kBand) {
      const Index last = std::min(first + kBand, in.cols());
      for (Index row = 0; row < in.rows(); ++row) {
        for (Index column = first; column < last; ++column) {
          visit(out[row * in.cols() + column], in.data()[column * in.rows() + row]);
        }
      }
    }
  }

  void forward(const ad::ForwardStep<T>& step) const {
    const ad::ConstView<T> x = step.input(0);
    for_each_pair(step.output(x.cols(), x.rows()).data(), x, [](T& out, T in) { out = in; });
  }

  void backward(const ad::BackwardStep<T>& step) const {
    for_each_pair(step.input_gradient(0).data(), step.output_gradient(),
                  [](T& out, T in) { out += in; });
  }
};

template <ad::Real T>
struct Repeat {
  Index down;
  Index across;

  template <std::invocable<Window> Visit>
  void for_each_copy(const ad::ConstView<T>& x, const Visit& visit) const {
    for (Index j = 0; j < across && x.size() > 0 && down > 0; ++j) {
      for (Index i = 0; i < down; ++i) {
        visit(Window{i * x.rows(), j * x.cols(), x.rows(), x.cols()});
      }
    }
  }

  void forward(const ad::ForwardStep<T>& step) const {
    const ad::ConstView<T> x = step.input(0);
    if (down < 0 || across < 0) {
      step.reject("cannot lay out ", down, "x", across, " copies of ", shape_of(x));
    }
    ad::View<T> y = step.output(checked_size("repeat", x.rows(), down),
                                checked_size("repeat", x.cols(), across));
    for_each_copy(x, [&](Window window) { window.paste(y, x.data()); });
  }

  void backward(const ad::BackwardStep<T>& step) const {
    T* target = step.input_gradient(0).data();
    const ad::ConstView<T> g = step.output_gradient();
    for_each_copy(step.input(0), [&](Window window) { window.collect(g, target); });
  }
};

template <ad::Real T>
struct Stack {
  bool vertical;

  template <std::invocable<Index, Window> Visit>
  void for_each_part(const Step<T>& step, const Visit& visit) const {
    Index offset = 0;
    for (Index i = 0; i < step.input_count(); ++i) {
      const ad::ConstView<T> part = step.input(i);
      visit(i, Window{vertical ? offset : 0, vertical ? 0 : offset, part.rows(), part.cols()});
      offset += vertical ? part.rows() : part.cols();
    }
  }

  void forward(const ad::ForwardStep<T>& step) const {
    const ad::ConstView<T> first = step.input(0);
    Window last{};
    for_each_part(step, [&](Index i, Window window) {
      if (vertical ? window.cols != first.cols() : window.rows != first.rows()) {
        step.reject_shapes(
            0, i,
            concat("part ", i, " needs as many ", vertical ? "columns" : "rows", " as part 0"));
      }
      last = window;
    });
    ad::View<T> y = step.output(last.row + last.rows, last.column + last.cols);
    for_each_part(step, [&](Index i, Window window) { window.paste(y, step.input(i).data()); });
  }

  void backward(const ad::BackwardStep<T>& step) const {
    for_each_part(step, [&](Index i, Window window) {
      if (step.needs_gradient(i)) {
        window.collect(step.output_gradient(), step.input_gradient(i).data());
      }
    });
  }
};

template <ad::Real T>
ad::Var<T> stack_parts(std::span<const ad::Var<T>> parts, bool vertical) {
  const std::string_view name = vertical ? "vstack" : "hstack";
  if (parts.empty()) {
    reject(name, ": there are 0 parts; there must be at least 1");
  }
  return parts.front().tape(name).apply(name, Stack<T>{vertical}, parts);
}

}  // namespace mfed::detail

namespace mfed::ad {

/// The `rows` x `cols` entries that begin at (`row`, `column`). Whole columns are not copied.
template <Real T>
Var<T> block(const Var<T>& x, Index row, Index column, Index rows, Index cols) {
  return detail::record("block", detail::Block<T>{{row, column, rows, cols}}, x);
}

/// The same entries in column-major order, not copied.
template <Real T>
Var<T> reshape(const Var<T>& x, Index rows, Index cols) {
  return detail::record("reshape", detail::Reshape<T>{rows, cols}, x);
}

template <Real T>
Var<T> transpose(const Var<T>& x) {
  return detail::record("transpose", detail::Transpose<T>{}, x);
}

/// A grid of `down` x `across` copies of the whole matrix.
template <Real T>
Var<T> repeat(const Var<T>& x, Index down, Index across) {
  return detail::record("repeat", detail::Repeat<T>{down, across}, x);
}

/// The parts one below another. `parts` is a vector, array or span of Var.
template <class Parts, Real T = typename Parts::value_type::Scalar>
  requires std::convertible_to<const Parts&, std::span<const Var<T>>>
Var<T> vstack(const Parts& parts) {
  return detail::stack_parts<T>(parts, true);
}

/// The parts side by side.
template <class Parts, Real T = typename Parts::value_type::Scalar>
  requires std::convertible_to<const Parts&, std::span<const Var<T>>>
Var<T> hstack(const Parts& parts) {
  return detail::stack_parts<T>(parts, false);
}

template <Real T, std::same_as<Var<T>>... Rest>
Var<T> vstack(const Var<T>& first, const Rest&... rest) {
  return detail::record("vstack", detail::Stack<T>{true}, first, rest...);
}

template <Real T, std::same_as<Var<T>>... Rest>
Var<T> hstack(const Var<T>& first, const Rest&... rest) {
  return detail::record("hstack", detail::Stack<T>{false}, first, rest...);
}

}  // namespace mfed::ad

/// @file
/// Passes designs to a model a block at a time. A category is one number in a design, but a column
/// for each level once it is encoded, so a whole table of candidates may not fit in memory.
#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

#include "mfed/design/criteria/downdates.hpp"
#include "mfed/design/search/search.hpp"
#include "mfed/models/gaussian/mixture.hpp"
#include "mfed/workflow/model/encoding.hpp"

namespace mfed::detail {

/// Writes `part` into `all`, which is to have `rows` rows, from row `first` on.
template <class T>
void place_rows(T& all, const T& part, Index first, Index rows) {
  const auto place = [&](auto member) { place_rows(all.*member, part.*member, first, rows); };
  if constexpr (std::same_as<T, Prediction>) {
    place(&T::mean);
    place(&T::variance);
  } else if constexpr (std::same_as<T, Loading>) {
    place(&T::values);
    all.sd = part.sd;
  } else if constexpr (std::same_as<T, Gains>) {
    place(&T::value);
    place(&T::standard_error);
    add_notes(all.notes, part.notes);
  } else if constexpr (std::same_as<T, Outlook>) {
    place(&T::gains);
    all.readings.resize(part.readings.size());
    for (std::size_t k = 0; k < part.readings.size(); ++k) {
      place_rows(all.readings[k], part.readings[k], first, rows);
    }
  } else if constexpr (requires { part.has_value(); }) {
    if (part) {
      place_rows(all ? *all : all.emplace(), *part, first, rows);
    }
  } else if (part.size() > 0) {
    all.resize(rows, part.cols());
    all.middleRows(first, part.rows()) = part;
  }
}

/// `call(rows, first)` for the encoded designs, where the result has a row for each of them.
/// `first` is the position of the first of `rows`.
template <std::invocable<const Points&, Index> Call>
std::invoke_result_t<Call, const Points&, Index> in_blocks(const InputEncoding& encoding,
                                                           const Points& designs,
                                                           const Call& call) {
  if (!encoding.changes()) {
    return call(designs, 0);
  }
  const Index step = std::max<Index>(64, kMostEncoded / encoding.size());
  if (designs.rows() <= step) {
    return call(encoding(designs), 0);
  }
  std::invoke_result_t<Call, const Points&, Index> all{};
  for (Index first = 0; first < designs.rows(); first += step) {
    const Index count = std::min(step, designs.rows() - first);
    place_rows(all, call(encoding(designs.middleRows(first, count)), first), first, designs.rows());
  }
  return all;
}

}  // namespace mfed::detail

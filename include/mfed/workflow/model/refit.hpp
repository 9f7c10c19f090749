/// @file
/// The fit of one response, made when it is needed, from the last one if that is close.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>

#include "mfed/workflow/model/weighing.hpp"

namespace mfed::detail {

/// A fit to a few results searches afresh, since each new one may change everything. With many, it
/// starts from the optima of the last full search, until any instrument has a tenth more results
/// than that had. So a fit follows from the results and from one count, which a saved study keeps.
/// Copies share the fit.
class LazyFit {
 public:
  /// The last full search was on the first `searched` results, or there was none.
  explicit LazyFit(Index searched = 0) : searched_(searched) {}

  /// `records()` gives the trials of `problem`.
  const Fitted& get(const Problem& problem, FunctionRef<Records()> records,
                    const std::function<void(const FitProgress&)>& on_progress) const {
    return fit_->get([&] {
      const Records all = records();
      const Records first = searched_records(all);
      if (first.empty()) {
        return fit_study(problem, all, on_progress);
      }
      const Optima& starts =
          optima_->get([&] { return fit_study(problem, first, on_progress).optima; });
      return fit_study(problem, all, on_progress, /*portable=*/false, &starts);
    });
  }

  /// The fit that is wanted once there is another result.
  LazyFit next() const {
    LazyFit following(searched_);
    following.optima_ = optima_;
    if (const Fitted* made = fit_->if_made(); made != nullptr && made->searched >= kFewest) {
      following = LazyFit(made->searched);
      following.optima_->get([&] { return made->optima; });
    }
    return following;
  }

  Index searched() const { return searched_; }

 private:
  static constexpr Index kFewest = 100;

  /// The results of the last full search, or none unless it can be built on.
  Records searched_records(const Records& all) const {
    Records first;
    std::map<Index, Index> room;  // For each instrument, in tenths of a result.
    Index count = 0;
    for (const TrialRecord& record : all) {
      if (record.is_measured() && count++ < searched_) {
        first.push_back(record);
        ++room[record.instrument];
      } else if (record.is_measured()) {
        room[record.instrument] -= 10;
      }
    }
    const bool close = std::ranges::all_of(room, [](const auto& left) { return left.second >= 0; });
    return close && count > searched_ ? first : Records();
  }

  Index searched_;
  std::shared_ptr<Lazy<Optima>> optima_ = std::make_shared<Lazy<Optima>>();
  std::shared_ptr<Lazy<Fitted>> fit_ = std::make_shared<Lazy<Fitted>>();
};

}  // namespace mfed::detail

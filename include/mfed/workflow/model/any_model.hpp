/// @file
/// Any model behind an input transform, as one type, so that a Study compiles the engine once.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "mfed/core/transformed_paths.hpp"
#include "mfed/design/instrument.hpp"
#include "mfed/models/fit/diagnostics.hpp"
#include "mfed/workflow/model/in_blocks.hpp"

namespace mfed::detail {

/// The members of a model that a Study uses, as an interface.
class AnyPosterior {
 public:
  AnyPosterior() = default;
  AnyPosterior(const AnyPosterior&) = default;
  AnyPosterior& operator=(const AnyPosterior&) = delete;
  virtual ~AnyPosterior() = default;

  virtual std::unique_ptr<AnyPosterior> clone() const = 0;
  virtual void observe(const Point& row, double result, Fidelity fidelity) = 0;
  virtual void anticipate(const Point& row, Fidelity fidelity) = 0;
  virtual double gain(const Point& row, Fidelity fidelity) const = 0;
  virtual Outlook outlook(const Points& rows, std::span<const Fidelity> fidelities) const = 0;
  virtual FastPaths fast_paths() const = 0;
  virtual Prediction predict(const Points& rows) const = 0;
  virtual Prediction predict_reading(const Points& rows, Fidelity fidelity) const = 0;
  virtual Eigen::MatrixXd signal_covariance(const Points& a, Fidelity of_a, const Points& b,
                                            Fidelity of_b) const = 0;
  virtual Loading loading(const Points& rows, Fidelity fidelity, const Pick& pick) const = 0;
  virtual bool merge() = 0;

  /// The sum of the squared standard scores of the results that it has observed since it was made.
  /// No mean has moved by more than its root, in standard deviations as they were then.
  virtual double surprise() const = 0;

  virtual std::optional<Diagnostics> leave_one_out(const Instruments& instruments) const = 0;
};

/// Holds a Gaussian model, or a particle model whose parameters are the weights of a regression.
template <Model M>
class PosteriorOf final : public AnyPosterior {
 public:
  explicit PosteriorOf(M model) : model_(std::move(model)) {}

  const M& model() const { return model_; }

  std::unique_ptr<AnyPosterior> clone() const override {
    return std::make_unique<PosteriorOf>(*this);
  }
  void observe(const Point& row, double result, Fidelity fidelity) override {
    double score = HUGE_VAL;  // Other models do not move in proportion to it.
    if constexpr (requires { model_.log_evidence() + model_.noise_variance(); }) {
      const Prediction reading = predict_reading(as_row(row), fidelity);
      score = (result - reading.mean[0]) / std::sqrt(reading.variance[0]);
    }
    model_.observe(row, result, fidelity);
    surprise_ += score * score;
  }
  double surprise() const override {
    if constexpr (requires { model_.surprise(); }) {
      return model_.surprise();
    } else {
      return surprise_;
    }
  }
  bool merge() override {
    if constexpr (MergesRepeats<M>) {
      return merge_repeats(ForPlanning{}, model_);
    } else {
      return false;
    }
  }
  double gain(const Point& row, Fidelity fidelity) const override {
    return model_.gain(row, fidelity);
  }
  Outlook outlook(const Points& rows, std::span<const Fidelity> fidelities) const override {
    if constexpr (requires { model_.biases(); }) {
      Outlook outlook{.gains = Eigen::MatrixXd(rows.rows(), std::ssize(fidelities))};
      for (Index k = 0; k < outlook.gains.cols(); ++k) {
        const Fidelity fidelity = at(fidelities, k);
        const Prediction& reading = outlook.readings.emplace_back(predict_reading(rows, fidelity));
        if (contains(instruments_of(model_.biases()), fidelity.instrument)) {
          outlook.gains.col(k) = model_.gains(rows, {&fidelity, 1}).value;
        } else {
          outlook.gains.col(k) =
              (reading.variance.array() * (fidelity.zeta / model_.noise_variance())).max(1).log() /
              2;
        }
      }
      return outlook;
    } else if constexpr (JointlyGaussianModel<M>) {
      return outlook_of(model_, rows, fidelities);
    }
    reject("a weighted set needs Gaussian models");
  }
  FastPaths fast_paths() const override { return fast_paths_of(model_); }

  void anticipate(const Point& row, Fidelity fidelity) override {
    if constexpr (Anticipates<M>) {
      model_.anticipate(row, fidelity);
    } else {
      Rng rng(model_.options().seed, static_cast<std::uint64_t>(model_.size()));
      model_.observe(row, model_.simulate(row, fidelity, rng), fidelity);
    }
  }

  /// For particles, the linear predictor.
  Prediction predict(const Points& rows) const override {
    if constexpr (JointlyGaussianModel<M>) {
      return model_.predict(rows);
    } else {
      const Eigen::MatrixXd spread = rows.lazyProduct(model_.parameter_covariance());
      return {rows.lazyProduct(model_.parameter_mean()),
              spread.cwiseProduct(rows).rowwise().sum().cwiseMax(0)};
    }
  }

  Prediction predict_reading(const Points& rows, Fidelity fidelity) const override {
    if constexpr (requires { model_.biases(); }) {
      Prediction reading = model_.predict_signal(rows, fidelity);
      double noise = model_.noise_variance() / fidelity.zeta;
      for (const auto& bias : model_.biases()) {
        noise *= bias.instrument == fidelity.instrument ? bias.noise_scale * bias.noise_scale : 1;
      }
      return {std::move(reading.mean), reading.variance.array() + noise};
    } else if constexpr (GaussianModel<M>) {
      Prediction reading = model_.predict(rows);
      return {std::move(reading.mean),
              reading.variance.array() + model_.noise_variance() / fidelity.zeta};
    } else if constexpr (JointlyGaussianModel<M>) {
      return detail::predict_reading(model_, rows, fidelity);
    }
    reject("this goal needs a Gaussian model");
  }

  Eigen::MatrixXd signal_covariance(const Points& a, Fidelity of_a, const Points& b,
                                    Fidelity of_b) const override {
    if constexpr (JointlyGaussianModel<M>) {
      return model_.signal_covariance(a, of_a, b, of_b);
    }
    reject("this goal needs a Gaussian model");
  }

  Loading loading(const Points& rows, Fidelity fidelity, const Pick& pick) const override {
    if constexpr (JointlyGaussianModel<M>) {
      return loading_of(model_, rows, fidelity, pick);
    }
    reject("this goal needs a Gaussian model");
  }

  std::optional<Diagnostics> leave_one_out(const Instruments& instruments) const override {
    if constexpr (requires { diagnose(model_, instruments); }) {
      return diagnose(model_, instruments);
    }
    return std::nullopt;
  }

 private:
  M model_;
  double surprise_ = 0;
};

/// A model that takes a study's designs. It encodes them, and passes them to the model it holds.
class AnyModel {
 public:
  /// `model` has observed the encoded rows of `seen`. If it has `zetas` for the instruments, they
  /// take the place of those that it is called with.
  template <Model M>
  AnyModel(M model, InputEncoding encoding, Eigen::MatrixXd seen, std::vector<double> zetas = {})
      : posterior_(std::make_unique<PosteriorOf<M>>(std::move(model))),
        encoding_(std::make_shared<const InputEncoding>(std::move(encoding))),
        seen_(std::move(seen)),
        zetas_(std::move(zetas)) {}
  AnyModel(const AnyModel& other)
      : posterior_(other.posterior_->clone()),
        encoding_(other.encoding_),
        seen_(other.seen_),
        zetas_(other.zetas_) {}
  AnyModel(AnyModel&&) = default;
  AnyModel& operator=(const AnyModel& other) { return *this = AnyModel(other); }
  AnyModel& operator=(AnyModel&&) = default;
  ~AnyModel() = default;

  const AnyPosterior& posterior() const { return *posterior_; }
  const InputEncoding& encoding() const { return *encoding_; }

  /// Says which zetas it will be called with. If they are its own, it keeps all its fast paths.
  void expect_zetas(const std::vector<double>& zetas) {
    zetas_.resize(zetas_ == zetas ? 0 : zetas_.size());
  }

  void observe(const Point& design, double result, Fidelity fidelity) {
    posterior_->observe(encoded(design), result, own(fidelity));
    remember(design);
  }
  void anticipate(const Point& design, Fidelity fidelity) {
    posterior_->anticipate(encoded(design), own(fidelity));
    remember(design);
  }
  double gain(const Point& design, Fidelity fidelity) const {
    return posterior_->gain(encoded(design), own(fidelity));
  }
  Prediction predict(const Points& designs) const {
    return in_blocks(encoding(), designs,
                     [&](const Points& rows, Index) { return posterior_->predict(rows); });
  }
  Eigen::MatrixXd covariance(const Points& a, const Points& b) const {
    return signal_covariance(a, {}, b, {});
  }
  Prediction predict_reading(const Points& designs, Fidelity fidelity) const {
    return in_blocks(encoding(), designs, [&](const Points& rows, Index) {
      return posterior_->predict_reading(rows, own(fidelity));
    });
  }
  Eigen::VectorXd reading_variance(const Points& designs, Fidelity fidelity) const {
    return predict_reading(designs, fidelity).variance;
  }
  Outlook outlook(const Points& designs, std::span<const Fidelity> fidelities) const {
    std::vector<Fidelity> used(fidelities.size());
    std::ranges::transform(fidelities, used.begin(), [&](Fidelity each) { return own(each); });
    return in_blocks(encoding(), designs,
                     [&](const Points& rows, Index) { return posterior_->outlook(rows, used); });
  }
  Eigen::MatrixXd signal_covariance(const Points& a, Fidelity of_a, const Points& b,
                                    Fidelity of_b) const {
    const Eigen::MatrixXd others = encoding()(b);
    return in_blocks(encoding(), a, [&](const Points& rows, Index) {
      return posterior_->signal_covariance(rows, of_a, others, of_b);
    });
  }
  Loading loading(const Points& designs, Fidelity fidelity, const Pick& pick) const {
    const Pick inner{.design = encoded(pick.design), .fidelity = own(pick.fidelity)};
    return in_blocks(encoding(), designs, [&](const Points& rows, Index) {
      return posterior_->loading(rows, fidelity, inner);
    });
  }

  FastPaths fast_paths() const {
    FastPaths paths = encoding_->changes() ? encoded_paths() : posterior_->fast_paths();
    if (!zetas_.empty()) {  // These would take the caller's zetas.
      paths.gains = [this](const Points& designs, std::span<const Fidelity> fidelities) {
        return Gains{outlook(designs, fidelities).gains};
      };
      paths.variance_above = nullptr;
      paths.gain_growth = nullptr;
      paths.gains_above = nullptr;
    }
    paths.observed_designs = [this] { return seen_; };
    return paths;
  }

 private:
  /// See ForPlanning.
  friend bool merge_repeats(ForPlanning /*tag*/, AnyModel& model) {
    return model.posterior_->merge();
  }

  /// A path that may be given a whole table of designs, and gives a row for each.
  template <class Result, class... Rest>
  std::function<Result(const Points&, Rest...)> by_blocks(
      std::function<Result(const Points&, Rest...)> path) const {
    if (!path) {
      return nullptr;
    }
    return [this, inner = std::move(path)](const Points& designs, Rest... rest) {
      return in_blocks(encoding(), designs,
                       [&](const Points& rows, Index) { return inner(rows, rest...); });
    };
  }

  FastPaths encoded_paths() const {
    constexpr Index kMostToKeep = 64;  // Columns of the table that a GainGrowth holds.
    const FastPaths inner = posterior_->fast_paths();
    FastPaths paths = with_input_transform(
        inner, [encoding = encoding_](const Points& designs) -> Eigen::MatrixXd {
          return (*encoding)(designs);
        });
    paths.gains = by_blocks(inner.gains);
    paths.calibration_values = by_blocks(inner.calibration_values);
    if (inner.variance_above) {
      paths.variance_above = [this, path = inner.variance_above](const Points& designs,
                                                                 const Eigen::VectorXd& floor) {
        return in_blocks(encoding(), designs, [&](const Points& rows, Index first) {
          return path(rows, floor.segment(first, rows.rows()));
        });
      };
    }
    if (inner.covariance_with_sum) {
      paths.covariance_with_sum = [this, path = by_blocks(inner.covariance_with_sum)](
                                      const Points& designs, Fidelity fidelity,
                                      const Points& points, const Eigen::VectorXd& factors) {
        return path(designs, fidelity, encoding()(points), factors);
      };
    }
    if (inner.gain_growth && encoding().size() > kMostToKeep) {
      paths.gain_growth = nullptr;
      paths.gains_above = nullptr;
    }
    return paths;
  }

  Fidelity own(Fidelity fidelity) const {
    return zetas_.empty() || fidelity.instrument < 0
               ? fidelity
               : Fidelity{at(zetas_, fidelity.instrument), fidelity.instrument};
  }

  Eigen::VectorXd encoded(const Point& design) const { return encoding()(as_row(design)).row(0); }

  void remember(const Point& design) {
    seen_.conservativeResize(seen_.rows() + 1, Eigen::NoChange);
    seen_.row(seen_.rows() - 1) = design;
  }

  std::unique_ptr<AnyPosterior> posterior_;
  std::shared_ptr<const InputEncoding> encoding_;
  Eigen::MatrixXd seen_;
  std::vector<double> zetas_;
};

}  // namespace mfed::detail

/// @file
/// The steps that every command on a study starts with.
#pragma once

#include <filesystem>
#include <memory>

#include "mfed/model_types/model.hpp"
#include "mfed/output/output.hpp"

namespace cli {

/// A study with its model, and the notes that have been shown about them.
class OpenStudy {
 public:
  OpenStudy(const std::filesystem::path& file, const Output& output)
      : output_(&output), problem_(read_problem(file)) {
    output.protect(problem_.files());
    model_ = make_model(problem_);
    tell(problem_.notes);
    tell(model_->summary().notes);
  }

  // The model points to the problem.
  OpenStudy(const OpenStudy&) = delete;
  OpenStudy& operator=(const OpenStudy&) = delete;

  /// Shows notes, and keeps them for JSON and the report.
  void tell(const Notes& more) {
    output_->notes(more);
    notes_.insert(notes_.end(), more.begin(), more.end());
  }

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const StudyModel& model() const { return *model_; }
  [[nodiscard]] const Notes& notes() const { return notes_; }

 private:
  const Output* output_;
  Problem problem_;
  std::unique_ptr<StudyModel> model_;
  Notes notes_;
};

}  // namespace cli

#pragma once

#include "data/dataset.h"
#include "train/plan.h"

namespace reverie {

/// One learner's environments, data and plan, opened and checked before anything is written.
struct Setup {
  /// Throws InputError or Cancelled. Data that does not fit in memory goes to a file near
  /// `scratch`.
  Setup(const Config& config, const LearnerGroup& group, const Path& scratch,
        const std::function<bool()>& cancelled);

  std::unique_ptr<EnvPool> envs;  // Null for offline training.
  std::optional<data::Dataset> dataset;
  std::string data_summary;
  std::vector<std::string> warnings;
  Plan plan;

 private:
  Plan prepare(Config config, const LearnerGroup& group, const Path& scratch,
               const std::function<bool()>& cancelled);
};

}  // namespace reverie

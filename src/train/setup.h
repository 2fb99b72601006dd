#pragma once

#include "data/dataset.h"
#include "train/plan.h"

namespace reverie {

/// What one learner needs from outside, opened and checked before anything is written.
struct Setup {
  /// Throws InputError, and Cancelled. Data that does not fit in memory goes near `scratch`.
  Setup(const Config& config, const LearnerGroup& group, const Path& scratch,
        const std::function<bool()>& cancelled);

  std::unique_ptr<EnvPool> envs;  // Only if training plays them.
  std::optional<data::Dataset> dataset;
  std::string data_summary;
  std::vector<std::string> warnings;
  Plan plan;

 private:
  Plan prepare(Config config, const LearnerGroup& group, const Path& scratch,
               const std::function<bool()>& cancelled);
};

}  // namespace reverie

#pragma once

#include <cstdio>
#include <functional>

#include "core/config_io.h"
#include "run/counters.h"
#include "team/team.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;        // For a new run.
  Team team;                      // As many as `num_learners`, which all make the same call.
  std::FILE* messages = nullptr;  // For the summary and the progress.
  /// Asked between updates. Once it is true, the run saves a checkpoint and returns.
  std::function<bool()> interrupted = [] { return false; };
};

struct TrainResult {
  Path run_dir;
  Counters counters;
  std::string stopped_by;  // A stop condition's name, or "signal".
};

// In both, anything wrong with the arguments throws InputError before any file is changed.

/// Trains a new agent.
TrainResult train(const Config& config, const TrainOptions& options);

/// A run's settings under `assignments`, which are key=value. A stop condition among them replaces
/// all the old ones.
Config resumed_config(const Path& run, const std::vector<std::string>& assignments);

/// Goes on from a run's newest checkpoint that is whole.
TrainResult resume(const Path& run, const Config& config, const TrainOptions& options);

}  // namespace reverie

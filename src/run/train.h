#pragma once

#include <cstdio>
#include <functional>

#include "core/config_io.h"
#include "run/counters.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;        // For a new run.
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

/// Goes on from a run's newest checkpoint that is whole. `assignments` are key=value; a stop
/// condition among them replaces all the old ones.
TrainResult resume(const Path& run, const std::vector<std::string>& assignments,
                   const TrainOptions& options);

}  // namespace reverie

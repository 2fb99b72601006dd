#pragma once

#include <cstdio>
#include <functional>

#include "run/checkpoint.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;
  std::FILE* messages = nullptr;  // For the summary and the progress.
  /// Asked between updates. Once it is true, the run saves a checkpoint and returns.
  std::function<bool()> interrupted = [] { return false; };
};

struct TrainResult {
  Path run_dir;
  Counters counters;
  std::string stopped_by;  // A stop condition's name, or "signal".
};

/// Trains a new agent. Anything wrong with the arguments throws InputError before any work.
TrainResult train(const Config& config, const TrainOptions& options);

}  // namespace reverie

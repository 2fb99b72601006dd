#pragma once

#include "core/config.h"
#include "dreamer/dreamer.h"

namespace reverie {

/// What a run will be, worked out before any of it is allocated.
struct Plan {
  /// For the config's environment.
  explicit Plan(const Config& given);
  Plan(Config given, Spaces given_spaces);

  /// Throws InputError if the model cannot be trained in this machine's memory.
  void check_memory() const;
  /// Starts the threads, and makes an untrained agent.
  std::unique_ptr<Agent> make_agent() const;

  Config config;  // With the number of `threads` filled in.
  Spaces spaces;
  StopConfig stop;  // With the environment's return in place of `solved`.
  dreamer::ParameterCounts parameters;
  double training_bytes = 0;  // Estimates.
  double replay_bytes = 0;
};

}  // namespace reverie

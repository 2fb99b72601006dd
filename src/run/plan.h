#pragma once

#include "core/agent.h"
#include "core/config.h"
#include "env/pool.h"

namespace reverie {

/// What a run will be, worked out before any of it is allocated.
struct Plan {
  Plan(Config given, EnvDescription env, double data_memory = 0);

  double peak_bytes() const { return training_bytes + replay_bytes + data_bytes; }
  /// Throws InputError if the run cannot fit in this machine's memory, with settings that would.
  void check_memory() const;
  /// Starts the threads, and makes an untrained agent.
  std::unique_ptr<Agent> make_agent() const;

  Config config;  // With the number of `threads` filled in.
  Spaces spaces;
  std::map<std::string, std::string> readings;
  StopConfig stop;  // With the environment's return in place of `solved`.
  ParameterCounts parameters;
  double training_bytes = 0;  // Estimates.
  double replay_bytes = 0;    // In memory, once it is full.
  double replay_disk_bytes = 0;
  double replay_budget = 0;
  double data_bytes = 0;
};

}  // namespace reverie

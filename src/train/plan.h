#pragma once

#include "agents/agent.h"
#include "checkpoint/task.h"
#include "config/config.h"
#include "env/pool.h"
#include "train/placement.h"

namespace reverie {

/// What a run will be, worked out before any of it is allocated.
struct Plan {
  /// `data_memory` is one learner's. Throws InputError if the device is not there.
  Plan(Config given, EnvDescription env, LearnerGroup learners = {}, double data_memory = 0);

  double peak_bytes() const { return training_bytes + replay_bytes + data_bytes; }
  Task task() const { return {.config = config, .found = found}; }
  /// Throws InputError if the run cannot fit in this machine's memory, with settings that would.
  void check_memory() const;
  /// Throws InputError for what would mislead a new run, though a stored one may have it.
  void check_learnable() const;
  /// Throws InputError if a checkpoint or a config could not hold it as it is.
  void check_storable() const;
  /// Starts the threads, and makes an untrained agent. All learners must do so together.
  std::unique_ptr<Agent> make_agent() const { return make_agent(group); }
  std::unique_ptr<Agent> make_lone_agent() const { return make_agent(LearnerGroup()); }

  Config config;  // With the number of `threads` and `gamma` filled in.
  LearnerGroup group;
  Config own;  // This learner's share.
  std::optional<nn::Gpu> gpu;
  Spaces spaces;
  GymSpaces layouts;  // Empty if there is no environment or data, but only spaces.
  Fingerprint found;
  std::map<std::string, std::string> readings;
  std::optional<std::string> goal_fault;  // As the environment's.
  StopConfig stop;                        // With the environment's return in place of `solved`.
  ParameterCounts parameters;

  // Estimates, for all the learners on this machine.
  double training_bytes = 0;
  double replay_bytes = 0;  // In memory, once it is full.
  double data_bytes = 0;

  double replay_disk_bytes = 0;   // Of all the learners.
  double context_disk_bytes = 0;  // The model's states, with the checkpoints' copies.
  double replay_budget = 0;       // Of this one.
  double gpu_bytes = 0;           // On each.

 private:
  std::string reward_normalizer_;

  std::unique_ptr<Agent> make_agent(const LearnerGroup& among) const;
};

}  // namespace reverie

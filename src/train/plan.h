#pragma once

#include "agents/agent.h"
#include "checkpoint/task.h"
#include "config/config.h"
#include "env/pool.h"
#include "train/placement.h"

namespace reverie {

/// A run's resolved settings, spaces and memory estimates, computed before anything is allocated.
struct Plan {
  /// `data_memory` is in bytes per learner. Throws InputError if the device does not exist.
  Plan(Config given, EnvDescription env, LearnerGroup learners = {}, double data_memory = 0);

  double peak_bytes() const { return training_bytes + replay_bytes + data_bytes; }
  Task task() const { return {.config = config, .found = found}; }
  /// Throws InputError if the run does not fit in memory. The message suggests settings that fit.
  void check_memory() const;
  /// Throws InputError for settings or wrappers that would harm training. Only new runs are
  /// checked, so that stored runs still open.
  void check_learnable() const;
  /// Throws InputError if the plan cannot be stored exactly in a checkpoint and a config file.
  void check_storable() const;
  /// Sets the thread count and returns an untrained agent. All learners must call this together.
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
  std::optional<std::string> goal_fault;  // As in EnvDescription.
  StopConfig stop;                        // With `solved` replaced by the target return.
  ParameterCounts parameters;

  // Estimates, for all the learners on this machine.
  double training_bytes = 0;
  double replay_bytes = 0;  // In memory, once the replay buffer is full.
  double data_bytes = 0;

  double replay_disk_bytes = 0;   // For the learners on all machines.
  double context_disk_bytes = 0;  // Stored recurrent states, with the checkpoints' copies.
  double replay_budget = 0;       // Bytes of memory for this learner's replay buffer.
  double gpu_bytes = 0;           // On each GPU.

 private:
  std::string reward_normalizer_;

  std::unique_ptr<Agent> make_agent(const LearnerGroup& among) const;
};

}  // namespace reverie

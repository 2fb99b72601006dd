#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"
#include "checkpoint/stored_run.h"
#include "train/plan.h"

/// The functions here check what may change when training continues from stored weights. They throw
/// InputError.
namespace reverie {

struct Resumption {
  /// Loads the run's settings and applies `assignments`, which are key=value.
  Resumption(const Path& folder, const std::vector<std::string>& assignments, bool is_vouched_for);
  Resumption(StoredRun stored, Config given, bool is_vouched_for)
      : run(std::move(stored)), config(std::move(given)), same_task(is_vouched_for) {}

  /// Throws unless `plan` can continue from the checkpoint and its replay buffer.
  void check(const Manifest& newest, const Plan& plan) const;

  StoredRun run;
  Config config;
  bool same_task;  // The user allows resuming even if the environment or data changed.
};

/// Returns the weights that `init_from` names, or nullopt if it is not set.
std::optional<Arrays> initial_weights(const Plan& plan, std::FILE* messages);

}  // namespace reverie

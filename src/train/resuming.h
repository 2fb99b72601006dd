#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"
#include "checkpoint/stored_run.h"
#include "train/plan.h"

/// What may change when training goes on from stored weights. All of it throws InputError.
namespace reverie {

struct Resumption {
  /// The run's settings under `assignments`, which are key=value.
  Resumption(const Path& folder, const std::vector<std::string>& assignments, bool is_vouched_for);
  Resumption(StoredRun stored, Config given, bool is_vouched_for)
      : run(std::move(stored)), config(std::move(given)), same_task(is_vouched_for) {}

  /// Throws unless `plan` can go on from that checkpoint, and from its replay.
  void check(const Manifest& newest, const Plan& plan) const;

  StoredRun run;
  Config config;
  bool same_task;  // The user says so, whatever has changed in the environment or the data.
};

/// Those of `init_from`, if there is one.
std::optional<Arrays> initial_weights(const Plan& plan, std::FILE* messages);

}  // namespace reverie

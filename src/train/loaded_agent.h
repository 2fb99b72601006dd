#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"
#include "train/plan.h"

namespace reverie {

/// A trained agent.
struct Checkpoint {
  /// `config` is the manifest's config, adapted to this user and this machine.
  Checkpoint(Manifest stored, const Config& config);

  /// Returns the mode that the agent acts in by default.
  Mode mode() const { return plan.config.evaluation_mode(manifest.counters.better_mode); }

  Manifest manifest;
  Plan plan;
  std::unique_ptr<Agent> agent;
};

/// The user's overrides for running a trained agent.
struct PlaySettings {
  std::optional<std::string> env;
  std::vector<std::string> assignments;  // key=value
};

/// Applies the overrides to a trained agent's config. A different environment starts from its
/// default arguments. Throws InputError for a setting that does not affect acting.
Config for_playing(Config config, const PlaySettings& settings);

/// Loads a checkpoint of `run`, which may itself be a checkpoint. `which` is "latest", "best" or a
/// checkpoint's path. If the latest or best is damaged, warns in `messages` and uses the next one.
/// Throws InputError.
Checkpoint open_checkpoint(const Path& run, const std::string& which, std::FILE* messages,
                           const PlaySettings& settings = {});

}  // namespace reverie

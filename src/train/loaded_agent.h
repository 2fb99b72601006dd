#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"
#include "train/plan.h"

namespace reverie {

/// A trained agent.
struct Checkpoint {
  /// `config` is the manifest's, made fit for this user and this machine.
  Checkpoint(Manifest stored, const Config& config);

  /// That it plays in, unless it is told otherwise.
  Mode mode() const { return plan.config.evaluation_mode(manifest.counters.better_mode); }

  Manifest manifest;
  Plan plan;
  std::unique_ptr<Agent> agent;
};

/// What the user changes about how a trained agent plays.
struct PlaySettings {
  std::optional<std::string> env;
  std::vector<std::string> assignments;  // key=value
};

/// Another environment starts from its default arguments. Throws InputError for a setting that has
/// no bearing on playing.
Config for_playing(Config config, const PlaySettings& settings);

/// `which` is "latest", "best" or a checkpoint's path, and `run` may be a checkpoint too. A damaged
/// latest or best one is named in `messages`, and the next is used. Throws InputError.
Checkpoint open_checkpoint(const Path& run, const std::string& which, std::FILE* messages,
                           const PlaySettings& settings = {});

}  // namespace reverie

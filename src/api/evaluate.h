#pragma once

#include "base/json.h"
#include "spaces/action_units.h"
#include "train/evaluation.h"
#include "train/loaded_agent.h"

/// Ways to look at a trained agent.
namespace reverie {

/// Environments for a trained agent to play: the run's own, or `env`.
struct EvalEnvs {
  /// Throws InputError if there is none, or its spaces are not the agent's. It opens as many
  /// as suit an evaluation of `pool.size` episodes.
  EvalEnvs(const Checkpoint& checkpoint, const EnvChoice& env, const PoolOptions& pool)
      : EvalEnvs(checkpoint, checkpoint.plan.config, env, pool) {}
  EvalEnvs(const Checkpoint& checkpoint, const Config& settings, const EnvChoice& env,
           PoolOptions pool);

  Config config;
  std::unique_ptr<EnvPool> envs;
  ActionUnits units;
};

struct PlayOptions {
  EnvChoice env;
  std::vector<std::string> assignments;  // key=value
  std::optional<Mode> mode;              // In place of the one that the run is evaluated in.
  int64_t episodes = 10;
  uint64_t seed = 0;  // Whatever it is, the episodes are not ones that training saw.
  /// A GIF of the first episode: what the environment renders, or else an image that it observes.
  std::optional<Path> video;
  std::function<bool()> cancelled = [] { return false; };
};

/// Throws InputError, and Cancelled.
Evaluation evaluate(const Checkpoint& checkpoint, const PlayOptions& play);

/// As `reverie eval --json` prints it.
Json evaluation_json(const Evaluation& evaluation);

/// Throws InputError, before any work is done for it, unless a file can be written there. `name` is
/// the argument's.
void check_output(std::string_view name, const Path& file, std::string_view extension = "");

}  // namespace reverie

#pragma once

#include "base/json.h"
#include "spaces/action_units.h"
#include "train/evaluation.h"
#include "train/loaded_agent.h"

/// Evaluation of a trained agent.
namespace reverie {

/// The environment copies that a trained agent runs in: the run's own environment, or `env`.
struct EvalEnvs {
  /// Opens as many copies as suit an evaluation of `pool.size` episodes. Throws InputError if there
  /// is no environment, or if its spaces differ from the agent's.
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
  std::optional<Mode> mode;              // Overrides the mode of the run's evaluations.
  int64_t episodes = 10;
  uint64_t seed = 0;  // No seed gives episodes that training has seen.
  /// A GIF of the first episode: what the environment renders, or else an image that it observes.
  std::optional<Path> video;
  std::function<bool()> cancelled = [] { return false; };
};

/// Runs episodes with a checkpoint's agent. Throws InputError or Cancelled.
Evaluation evaluate(const Checkpoint& checkpoint, const PlayOptions& play);

/// Returns the object that `reverie eval --json` prints.
Json evaluation_json(const Evaluation& evaluation);

/// Throws InputError unless `file` is a valid output path, so that a command can fail before it
/// does any work. `name` is the argument to name in the message.
void check_output(std::string_view name, const Path& file, std::string_view extension = "");

}  // namespace reverie

#pragma once

#include "env/actions.h"
#include "run/checkpoint.h"
#include "run/evaluation.h"

/// Ways to look at a trained agent.
namespace reverie {

/// Environments for a trained agent to play: the run's own, or `env` with its default arguments.
struct Stage {
  /// Throws InputError if there is none, or its spaces are not the agent's. It opens as many
  /// as suit an evaluation of `pool.size` episodes.
  Stage(const Checkpoint& checkpoint, const std::optional<std::string>& env, PoolOptions pool);

  Config config;
  std::unique_ptr<EnvPool> envs;
  ActionUnits units;
};

/// Whatever the seed, the episodes are not ones that training saw. The first goes to `video` as a
/// GIF: what the environment renders, or else an image that it observes.
Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed, const std::optional<Path>& video);

}  // namespace reverie

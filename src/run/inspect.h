#pragma once

#include "env/actions.h"
#include "run/checkpoint.h"
#include "run/evaluation.h"

/// Ways to look at a trained agent.
namespace reverie {

/// Environments for a trained agent to play: the run's own, or `env` with its default arguments.
struct Stage {
  /// Throws InputError if there is none, or its spaces are not the agent's.
  Stage(
      const Checkpoint& checkpoint, const std::optional<std::string>& env, int64_t episodes,
      const std::function<bool()>& cancelled = [] { return false; });

  Config config;
  std::unique_ptr<EnvPool> envs;
  ActionUnits units;
};

/// Whatever the seed, the episodes are not ones that training saw.
Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed);

/// Dreams from one row of the run's data, or else of a replay that the agent has just played.
Arrays dream(const Checkpoint& checkpoint, const DreamOptions& options);

}  // namespace reverie

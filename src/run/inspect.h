#pragma once

#include "run/checkpoint.h"
#include "run/evaluation.h"

/// Ways to look at a trained agent.
namespace reverie {

/// Evaluates on the run's environment, or on `env` with its default arguments. Whatever the seed,
/// the episodes are not ones that training saw.
Evaluation evaluate(const Checkpoint& checkpoint, const std::optional<std::string>& env,
                    int64_t episodes, uint64_t seed);

/// Lets the agent play into a replay, and dreams from one row of it.
Arrays dream(const Checkpoint& checkpoint, const DreamOptions& options);

}  // namespace reverie

#pragma once

#include <functional>

#include "core/agent.h"
#include "env/pool.h"
#include "run/episode.h"

namespace reverie {

struct Evaluation {
  EpisodeScores episodes;

  std::vector<double> returns() const;
  double mean() const { return mean_return(episodes).value_or(0); }
  double deviation() const;
};

/// How many environments to open for an evaluation.
PoolOptions evaluation_pool(const Config& config, int64_t episodes);

/// Plays whole episodes with the agent's most likely actions. It changes nothing in the agent.
/// If `cancelled` turns true, the result has no episodes.
Evaluation evaluate(
    const Agent& agent, EnvPool& envs, const Config& config, int64_t episodes, uint64_t seed,
    const std::function<bool()>& cancelled = [] { return false; });

}  // namespace reverie

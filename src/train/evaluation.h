#pragma once

#include <functional>

#include "agents/agent.h"
#include "env/pool.h"
#include "spaces/action_units.h"
#include "train/episode.h"

namespace reverie {

struct Evaluation {
  EpisodeScores episodes;

  std::vector<double> returns() const;
  double mean() const { return mean_return(episodes).value_or(0); }
  double deviation() const;
};

/// How many environments to open for an evaluation.
PoolOptions evaluation_pool(const Config& config, int64_t episodes);

/// The steps after which an episode is cut off when it is only watched: a task that has no time
/// limit may never end.
int64_t longest_episode(const EnvPool& envs);

struct EvaluationOptions {
  int64_t episodes = 1;
  uint64_t seed = 0;
  std::optional<Mode> mode;          // In place of the run's own.
  std::optional<ActionUnits> units;  // In place of the environments' own.
  std::function<bool()> cancelled = [] { return false; };
  /// Called with each observation of the first episode, while the first environment shows it.
  std::function<void(const Arrays&)> watch;
};

/// Plays whole episodes, and changes nothing in the agent. If it is cancelled, the result has none.
Evaluation evaluate(const Agent& agent, EnvPool& envs, const Config& config,
                    EvaluationOptions options);

}  // namespace reverie

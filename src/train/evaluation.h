#pragma once

#include <functional>

#include "agents/agent.h"
#include "base/statistics.h"
#include "env/pool.h"
#include "spaces/action_units.h"
#include "train/episode.h"

namespace reverie {

/// The length at which an evaluation episode is truncated, unless a longer time limit is known.
/// Without it, a task that never ends would hang the evaluation.
constexpr int64_t kLongestEpisode = 30'000;

/// Thrown when a task's episodes seem never to end.
struct Endless : InputError {
  using InputError::InputError;
};

struct Evaluation {
  EpisodeScores episodes;
  int64_t cut_off = 0;  // How many of the episodes were truncated at `longest_episode`.

  std::vector<double> returns() const;
  std::vector<double> lengths() const;
  /// Returns the success rate, if the task's info reports success.
  std::optional<Estimate> success_rate() const;
  double mean() const { return mean_return(episodes).value_or(0); }
  double deviation() const;
};

/// The most episodes that `evaluation_duration=auto` runs, in total and in parallel.
constexpr int64_t kMostAutoEpisodes = 128;
constexpr int64_t kAutoEpisodesAtOnce = 16;

/// Returns whether `evaluation_duration=auto` has enough episodes. A few are enough for a score.
/// Showing that `target` is met takes many, with a mean clearly above the target.
bool is_conclusive(const Evaluation& evaluation, std::optional<double> target);

/// Returns how many environment copies and workers to open for an evaluation.
PoolOptions evaluation_pool(const Config& config, int64_t episodes);

/// Returns `kLongestEpisode`, or the environment's time limit if that is longer.
int64_t longest_episode(const EnvPool& envs);

struct EvaluationOptions {
  int64_t episodes = 1;
  /// Called after each set of parallel episodes. Returning true ends the evaluation early.
  std::function<bool(const Evaluation&)> is_enough = [](const Evaluation&) { return false; };
  uint64_t seed = 0;
  Mode mode = Mode::kEvaluate;
  std::optional<ActionUnits> units;  // Overrides the environment's action units.
  std::function<bool()> cancelled = [] { return false; };
  /// Called with each observation of the first episode, while the first copy is still in that state
  /// and can be rendered.
  std::function<void(const Arrays&)> watch;
};

/// Runs whole episodes without changing the agent. Returns no episodes if cancelled. Starts no more
/// episodes once one is truncated at `longest_episode`.
Evaluation evaluate(const Agent& agent, EnvPool& envs, const Config& config,
                    EvaluationOptions options);

}  // namespace reverie

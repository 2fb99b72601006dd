#pragma once

#include <functional>

#include "agents/agent.h"
#include "base/statistics.h"
#include "env/pool.h"
#include "spaces/action_units.h"
#include "train/episode.h"

namespace reverie {

/// Where an episode is cut off when it is only watched, if no time limit is known: the task may
/// never end.
constexpr int64_t kLongestEpisode = 30'000;

/// A task that shows no sign of ending.
struct Endless : InputError {
  using InputError::InputError;
};

struct Evaluation {
  EpisodeScores episodes;
  int64_t cut_off = 0;  // Of those, at `kLongestEpisode`.

  std::vector<double> returns() const;
  std::vector<double> lengths() const;
  /// If the task speaks of success.
  std::optional<Estimate> success_rate() const;
  double mean() const { return mean_return(episodes).value_or(0); }
  double deviation() const;
};

/// The most episodes that `evaluation_duration=auto` plays, and the most of them at once.
constexpr int64_t kMostAutoEpisodes = 128;
constexpr int64_t kAutoEpisodesAtOnce = 16;

/// Its rule. A few episodes give a score, but only many, clearly above it, show that a target is
/// met.
bool is_conclusive(const Evaluation& evaluation, std::optional<double> target);

/// How many environments to open for an evaluation.
PoolOptions evaluation_pool(const Config& config, int64_t episodes);

/// That, or a known limit that is longer.
int64_t longest_episode(const EnvPool& envs);

struct EvaluationOptions {
  int64_t episodes = 1;
  /// Is asked after each round of episodes side by side, and may end it before that many.
  std::function<bool(const Evaluation&)> is_enough = [](const Evaluation&) { return false; };
  uint64_t seed = 0;
  Mode mode = Mode::kEvaluate;
  std::optional<ActionUnits> units;  // In place of the environments' own.
  std::function<bool()> cancelled = [] { return false; };
  /// Called with each observation of the first episode, while the first environment shows it.
  std::function<void(const Arrays&)> watch;
};

/// Plays whole episodes, and changes nothing in the agent. If it is cancelled, the result has none;
/// once one is cut off, it has no more than were under way.
Evaluation evaluate(const Agent& agent, EnvPool& envs, const Config& config,
                    EvaluationOptions options);

}  // namespace reverie

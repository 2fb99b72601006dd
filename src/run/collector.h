#pragma once

#include "core/agent.h"
#include "env/actions.h"
#include "env/pool.h"
#include "replay/replay.h"
#include "run/episode.h"
#include "team/team.h"

namespace reverie {

/// Plays a pool of environments, which must outlive it, and stores what happens in a replay.
class Collector {
 public:
  /// The replay needs a stream for each environment. In a team the pool is this learner's share,
  /// all step together, and the counts and scores are the whole team's.
  Collector(const Config& config, EnvPool& envs, Replay replay, Team team = {});

  /// Both step every environment once. `chosen` is called before the actions are taken.
  void step(LivePolicy& policy, const std::function<void()>& chosen = [] {});
  void step_at_random();

  /// All but the replay. Returns whether the episodes under way were kept; if not, new ones start.
  bool keep(const Archive& archive);
  /// Only the part of that which is the same for every learner.
  void keep_scores(const Archive& archive);
  /// Starts new episodes, which do not repeat any from before that many steps.
  void start_over(int64_t env_steps);

  Replay& replay() { return replay_; }
  const Replay& replay() const { return replay_; }
  /// What the environments answered last.
  const std::map<int64_t, Step>& latest_steps() const { return latest_steps_; }
  int64_t env_steps() const { return env_steps_; }
  int64_t episodes() const { return episodes_; }

  /// Means over the latest episodes; nothing until one has ended.
  std::optional<double> mean_return() const { return reverie::mean_return(latest_); }
  Scalars scores() const;

 private:
  void start_episodes();
  void step_with(const std::function<Arrays()>& choose);
  /// Returns the scores of the episodes that ended.
  EpisodeScores play(const Arrays& actions);

  Team team_;
  int64_t all_envs_;
  EnvPool& envs_;
  uint64_t seed_;
  ActionUnits units_;
  Rng rng_;
  Replay replay_;
  EnvPool::Resets resets_;  // Due before the next step.
  Arrays observations_;
  Array first_;
  std::map<int64_t, Step> latest_steps_;
  std::vector<EpisodeScore> running_;
  EpisodeScores latest_;
  int64_t window_;
  int64_t env_steps_ = 0;
  int64_t episodes_ = 0;
};

}  // namespace reverie

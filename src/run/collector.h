#pragma once

#include <deque>

#include "core/agent.h"
#include "env/actions.h"
#include "env/env.h"
#include "replay/replay.h"

namespace reverie {

struct EpisodeScore {
  double total_reward = 0;
  int64_t length = 0;
};

/// Plays the config's environments side by side, and stores what happens in a replay.
class Collector {
 public:
  Collector(const Config& config, const Spaces& spaces);

  /// Both step every environment once.
  void step(Policy& policy) { play(policy.act(observations_, first_)); }
  void step_at_random() { play(units_.random(std::ssize(envs_), rng_)); }

  const Replay& replay() const { return replay_; }
  int64_t env_steps() const { return env_steps_; }
  int64_t episodes() const { return episodes_; }

  /// Means over the latest episodes; nothing until one has ended.
  std::optional<double> mean_return() const { return mean(&EpisodeScore::total_reward); }
  std::optional<double> mean_length() const { return mean(&EpisodeScore::length); }

 private:
  void play(const Arrays& actions);
  void start_episode(int64_t env, std::optional<uint64_t> seed);

  std::optional<double> mean(auto EpisodeScore::* part) const {
    if (latest_.empty()) return std::nullopt;
    double sum = 0;
    for (const EpisodeScore& score : latest_) sum += static_cast<double>(score.*part);
    return sum / static_cast<double>(latest_.size());
  }

  std::vector<std::unique_ptr<Env>> envs_;
  ActionUnits units_;
  Rng rng_;
  Replay replay_;
  Arrays observations_;
  Array first_;
  std::vector<EpisodeScore> running_;
  std::deque<EpisodeScore> latest_;
  int64_t window_;
  int64_t env_steps_ = 0;
  int64_t episodes_ = 0;
};

}  // namespace reverie

#pragma once

#include <atomic>
#include <future>
#include <variant>

#include "agents/agent.h"
#include "distributed/learner_group.h"
#include "env/pool.h"
#include "replay/replay.h"
#include "spaces/action_units.h"
#include "train/episode.h"

namespace reverie {

/// Plays a pool of environments, which must outlive it, and stores what happens in a replay.
class Collector {
 public:
  /// The replay needs a stream for each environment. In a group the pool is this learner's share,
  /// all step together, and the counts and scores are those of all learners.
  Collector(const Config& config, EnvPool& envs, Replay replay, LearnerGroup group = {});
  ~Collector() { abandoned_ = true; }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  /// `note` gets the states in which a policy chose its actions, just before those are stored.
  void note_states(std::function<void(const Array&)> note) { note_ = std::move(note); }

  /// Both step every environment once.
  void step(BatchPolicy& policy);
  void step_at_random();

  /// Takes `count` such steps on another thread. Nothing is stored or counted until `finish`, and
  /// until then neither the policy nor its weights may be touched, nor anything kept.
  void start(BatchPolicy& policy, int64_t count, std::function<bool()> interrupted);
  /// Waits for those steps, if any were started.
  void finish();

  /// All but the replay. Returns whether the episodes under way were kept; if not, new ones start.
  bool serialize(const Archive& archive);
  /// Only the part of that which is the same for every learner.
  void serialize_scores(const Archive& archive);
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
  using Starts = EnvPool::Values;  // The first observations of new episodes.
  struct Turn {
    Arrays actions;
    std::optional<Array> states;
    std::map<int64_t, Step> steps;
  };

  // Playing leaves events, and touches nothing that the learner reads.
  Turn choose(BatchPolicy& policy) const;
  void play(const std::function<Turn()>& choose);
  void start_episodes();

  /// Stores the events that `work` leaves, even if it fails.
  void collect(const std::function<void()>& work);
  void store(const Starts& starts, EpisodeScores& ended);
  void store(Turn& turn, EpisodeScores& ended);

  LearnerGroup group_;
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
  bool is_storing_ = false;  // It stays so if that fails.
  int64_t env_steps_ = 0;
  int64_t episodes_ = 0;
  std::function<void(const Array&)> note_;
  std::vector<std::variant<Starts, Turn>> events_;
  std::function<bool()> interrupted_;
  std::atomic<bool> abandoned_ = false;
  std::future<void> playing_;  // Last, since its end waits for a thread that uses the rest.
};

}  // namespace reverie

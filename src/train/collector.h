#pragma once

#include <atomic>
#include <cmath>
#include <condition_variable>
#include <future>

#include "distributed/learner_group.h"
#include "replay/replay.h"
#include "train/episode.h"
#include "train/player.h"
#include "train/punctuality.h"

namespace reverie {

/// Plays a pool of environments, which must outlive it, and stores what happens in a replay.
class Collector {
 public:
  /// The replay needs a stream for each environment. In a group the pool is this learner's share,
  /// all step together, and the counts and scores are those of all learners.
  Collector(const Config& config, EnvPool& envs, Replay replay, LearnerGroup group = {});
  ~Collector() { is_halting_ = true; }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  /// `note` gets the states in which a policy chose its actions, just before those are stored.
  void note_states(std::function<void(const Array&)> note) { note_ = std::move(note); }

  /// Both step every environment once.
  void step(BatchPolicy& policy);
  void step_at_random();

  struct Stint {
    int64_t steps = std::numeric_limits<int64_t>::max();  // Of this pool's, at the least.
    double seconds = INFINITY;                            // At the most.
    int64_t at_random = 0;                                // Steps at its start.
    std::function<bool()> interrupted;
  };
  /// Plays on another thread, which has the policy and its weights to itself until `finish`.
  void start(BatchPolicy& policy, const Stint& stint);
  bool is_playing() const { return playing_.valid(); }
  /// Stores and counts what that thread has played so far. It waits up to `seconds` for anything.
  void catch_up(double seconds = 0);
  /// Waits for the stint's end, if one was started, and stores the rest.
  void finish();
  /// The same, but the stint ends after the step that is under way.
  void halt();

  /// All but the replay. Returns whether the episodes under way were kept; if not, new ones start.
  bool serialize(const Archive& archive);
  /// Only the part of that which is the same for every learner, and which no stint touches.
  void serialize_scores(const Archive& archive);
  /// Starts new episodes, which do not repeat any from before that many steps.
  void start_over(int64_t env_steps);

  Replay& replay() { return replay_; }
  const Replay& replay() const { return replay_; }
  /// What the environments answered to the last actions.
  const Steps& latest_steps() const { return latest_steps_; }
  int64_t env_steps() const { return env_steps_; }
  int64_t episodes() const { return episodes_; }

  /// Means over the latest episodes; nothing until one has ended.
  std::optional<double> mean_return() const { return reverie::mean_return(latest_); }
  Scalars scores() const;

 private:
  /// What has been stored since the learners last told each other.
  struct News {
    int64_t steps = 0;
    int64_t replaced_actions = 0;
    EpisodeScores ended;

    void serialize(const Archive& archive);
  };

  /// With no policy, at random. It leaves turns, and touches nothing that the learner reads.
  int64_t play(BatchPolicy* policy);
  void leave(Turn turn);

  /// Stores the turns that are left after `work`, even if it fails.
  void collect(const std::function<void()>& work);
  void store(Turn& turn, News& news);

  LearnerGroup group_;
  int64_t all_envs_;
  Shape copies_;
  uint64_t seed_;
  Player player_;
  Rng rng_;
  Replay replay_;
  Steps latest_steps_;
  std::vector<EpisodeScore> running_;
  EpisodeScores latest_;
  Punctuality punctuality_;
  int64_t window_;
  bool is_storing_ = false;  // It stays so if that fails.
  int64_t env_steps_ = 0;
  int64_t episodes_ = 0;
  std::optional<double> replaced_actions_;
  std::function<void(const Array&)> note_;

  std::mutex mutex_;  // For the turns, and never held for longer than it takes to move them.
  std::condition_variable has_turns_;
  std::vector<Turn> turns_;
  std::function<bool()> interrupted_;
  std::atomic<bool> is_halting_ = false;
  std::future<void> playing_;  // Last, since its end waits for a thread that uses the rest.
};

}  // namespace reverie

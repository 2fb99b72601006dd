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

/// Steps a pool of environments and stores the experience in a replay buffer. The pool must outlive
/// the collector.
class Collector {
 public:
  /// `replay` needs one stream for each environment copy. With several learners, `envs` is this
  /// learner's share, all learners step together, and the counts and scores cover all learners.
  Collector(const Config& config, EnvPool& envs, Replay replay, LearnerGroup group = {});
  ~Collector() { is_halting_ = true; }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  /// Sets a callback that gets the policy's recurrent states just before the actions chosen in
  /// those states are stored.
  void note_states(std::function<void(const Array&)> note) { note_ = std::move(note); }

  /// Both step every environment copy once.
  void step(BatchPolicy& policy);
  void step_at_random();

  struct Stint {
    int64_t steps = std::numeric_limits<int64_t>::max();  // Stop after this many steps.
    double seconds = INFINITY;                            // Or after this long.
    int64_t at_random = 0;                                // Initial random steps.
    std::function<bool()> interrupted;
  };
  /// Starts collecting on a background thread. Nothing else may use the policy or its weights until
  /// `finish`.
  void start(BatchPolicy& policy, const Stint& stint);
  bool is_playing() const { return playing_.valid(); }
  /// Stores and counts what the background thread has collected so far. Waits up to `seconds` if
  /// there is nothing yet.
  void catch_up(double seconds = 0);
  /// Waits for the background thread, if there is one, and stores its remaining steps.
  void finish();
  /// Works like `finish`, but stops the thread after its current step.
  void halt();

  /// Saves or restores everything except the replay buffer. Returns whether the unfinished episodes
  /// were kept; if not, new episodes start.
  bool serialize(const Archive& archive);
  /// Saves or restores only the episode statistics. All learners have the same ones, and the
  /// background thread does not touch them.
  void serialize_scores(const Archive& archive);
  /// Starts new episodes. Their seeds depend on `env_steps`, so they do not repeat earlier ones.
  void start_over(int64_t env_steps);

  Replay& replay() { return replay_; }
  const Replay& replay() const { return replay_; }
  /// Returns the environments' results for the latest actions.
  const Steps& latest_steps() const { return latest_steps_; }
  int64_t env_steps() const { return env_steps_; }
  int64_t episodes() const { return episodes_; }

  /// Both average over the latest episodes, and give no return until an episode has ended.
  std::optional<double> mean_return() const { return reverie::mean_return(latest_); }
  Scalars scores() const;

 private:
  /// What has been stored since the learners last exchanged their counts.
  struct News {
    int64_t steps = 0;
    int64_t replaced_actions = 0;
    EpisodeScores ended;

    void serialize(const Archive& archive);
  };

  /// Steps the environments once, at random if `policy` is null, and queues the turns. Touches
  /// nothing else that the learner's thread reads.
  int64_t play(BatchPolicy* policy);
  void leave(Turn turn);

  /// Runs `work`, then stores the queued turns, even if `work` throws.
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
  bool is_storing_ = false;  // Stays true if storing throws.
  int64_t env_steps_ = 0;
  int64_t episodes_ = 0;
  std::optional<double> replaced_actions_;
  std::function<void(const Array&)> note_;

  std::mutex mutex_;  // Guards `turns_`. Held only while turns are moved in or out.
  std::condition_variable has_turns_;
  std::vector<Turn> turns_;
  std::function<bool()> interrupted_;
  std::atomic<bool> is_halting_ = false;
  /// Declared last: its destructor waits for a thread that uses the other members.
  std::future<void> playing_;
};

}  // namespace reverie

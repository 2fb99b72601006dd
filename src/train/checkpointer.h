#pragma once

#include "checkpoint/manager.h"
#include "train/logger.h"

namespace reverie {

/// Decides when a run saves a checkpoint. CheckpointManager decides which checkpoints are kept, and
/// which is the best.
class Checkpointer {
 public:
  /// `folder` is null except on the main learner. All arguments must outlive this object.
  Checkpointer(TrainingState& state, RunFolder* folder, CheckpointManager& checkpoints,
               RunLogger& logger);

  void note_change() { has_changed_ = true; }
  bool has_changed() const { return has_changed_; }
  bool has_saved() const { return checkpoints_.resumes(); }
  /// Records an evaluation score on the main learner, and returns whether it is the best so far.
  /// The best weights are saved: a `snapshot` at once, or else the agent's at the next
  /// `save_if_due`.
  bool note_score(double score, const Counters& counters, const Arrays* snapshot);

  // All learners make these calls together.

  struct Occasion {
    bool is_needed = false;
    /// False in the middle of an iteration whose environment steps are already counted.
    bool steps_count = true;
    /// False while updates are being skipped. A periodic save then waits, so that it cannot push
    /// out the good checkpoints.
    bool is_sound = true;
  };
  void save_if_due(const Occasion& occasion);
  void save();

  /// Saves as much as possible after a failure, and returns a sentence that says where. If the
  /// learners are no longer `in_step`, they cannot save together, so only the weights are saved.
  std::string rescue(bool in_step);

 private:
  /// Returns what a checkpoint holds. Main learner only; throws if the run folder is gone.
  Contents contents(const Counters& counters, std::optional<double> score,
                    const Parts& parts) const;

  TrainingState& state_;
  const Plan& plan_;
  RunFolder* folder_;
  CheckpointManager& checkpoints_;
  RunLogger& logger_;
  double saved_at_;
  int64_t saved_steps_;
  bool has_changed_;
  bool is_save_pending_ = false;
  std::optional<double> score_;  // The current weights' score, if it is the best so far.
};

}  // namespace reverie

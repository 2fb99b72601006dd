#pragma once

#include "checkpoint/manager.h"
#include "train/logger.h"

namespace reverie {

/// Decides when a run saves. Which checkpoints stay, and which is the best, is for the
/// CheckpointManager.
class Checkpointer {
 public:
  /// Only the leader has a folder. All must outlive it.
  Checkpointer(TrainingState& state, RunFolder* folder, CheckpointManager& checkpoints,
               RunLogger& logger);

  void note_change() { has_changed_ = true; }
  bool has_changed() const { return has_changed_; }
  bool has_saved() const { return checkpoints_.resumes(); }
  /// On the leader. Returns whether it is the best so far. Those weights are then saved: a
  /// `snapshot` at once, and the agent's own at the next chance.
  bool note_score(double score, const Counters& counters, const Arrays* snapshot);

  // All learners make these calls together.

  struct Occasion {
    bool is_needed = false;
    bool steps_count = true;  // False inside an iteration that has played its steps.
    bool is_sound = true;     // If not, it must not push out the checkpoints from before.
  };
  void save_if_due(const Occasion& occasion);
  void save();

  /// After a failure, keeps as much as it can, and returns a sentence on where that is. Learners
  /// that are no longer `in_step` cannot save their states together.
  std::string rescue(bool in_step);

 private:
  /// The leader's, while its folder is there.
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
  std::optional<double> score_;  // Of the agent as it stands, if that is the best.
};

}  // namespace reverie

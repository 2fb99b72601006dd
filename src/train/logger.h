#pragma once

#include "train/log_writer.h"
#include "train/training_state.h"

namespace reverie {

/// Decides when a run logs. All learners make each call together, and only the leader writes.
class RunLogger {
 public:
  /// Only the leader has a folder. Both must outlive it.
  RunLogger(TrainingState& state, const RunFolder* folder);

  /// A row is due in each new period, and with an evaluation's `scores`.
  void write_if_due(const Scalars& scores, bool is_needed);
  /// Costs the learners no message unless it writes.
  void write_if_new_period();
  void write(const Scalars& scores = {});
  /// Of the batch that the agent has just learned from.
  void add_pictures_if_due(const Batch& batch);
  /// Only the leader's.
  void sync() const { writer_->sync(); }

 private:
  bool is_new_period();

  TrainingState& state_;
  const Plan& plan_;
  std::unique_ptr<LogWriter> writer_;
  int64_t logged_steps_;
  bool is_row_pending_;  // The one from a stop inside an iteration gives way to the whole one's.
};

}  // namespace reverie

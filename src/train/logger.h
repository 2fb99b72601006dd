#pragma once

#include "train/log_writer.h"
#include "train/training_state.h"

namespace reverie {

/// Decides when a run logs. All learners make each call together, and only the main learner writes.
class RunLogger {
 public:
  /// `folder` is null except on the main learner. Both arguments must outlive the logger.
  RunLogger(TrainingState& state, const RunFolder* folder);

  /// Writes a row every `log_every_steps` steps, when an evaluation gave `scores`, or if
  /// `is_needed`.
  void write_if_due(const Scalars& scores, bool is_needed);
  /// Writes a row every `log_every_steps` steps. The learners communicate only if a row is written.
  void write_if_new_period();
  void write(const Scalars& scores = {});
  /// Logs pictures of the batch that the agent has just trained on, if they are due.
  void add_pictures_if_due(const Batch& batch);
  /// Flushes the metrics to disk. Main learner only.
  void sync() const { writer_->sync(); }

 private:
  bool is_new_period();

  TrainingState& state_;
  const Plan& plan_;
  std::unique_ptr<LogWriter> writer_;
  int64_t logged_steps_;
  /// Set after resuming in the middle of an iteration. The row written at that stop is replaced
  /// when the iteration finishes.
  bool is_row_pending_;
};

}  // namespace reverie

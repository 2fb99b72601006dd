#pragma once

#include "report/progress.h"
#include "train/checkpointer.h"
#include "train/evaluator.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;        // The folder for a new run.
  LearnerGroup group;             // `num_learners` learners, which all make the same call.
  std::FILE* messages = nullptr;  // For the summary and the progress.
  /// Polled between updates. Once it returns true, the run saves a checkpoint and returns.
  std::function<bool()> interrupted = [] { return false; };
};

/// The training loop, for any agent and any source of batches. The constructor's arguments must
/// outlive the loop.
///
/// Every learner runs the loop, in step with the others. Only the main learner has a folder.
class TrainingLoop {
 public:
  TrainingLoop(TrainingState& state, const data::Episodes* held_out, RunFolder* folder,
               CheckpointManager& checkpoints, const TrainOptions& options);

  /// The reason to stop, if any. When there is one, a checkpoint has been saved.
  using Stop = std::optional<StopReason>;

  /// Sets the stop conditions for the following iterations, and returns any that is already met.
  Stop begin(const StopConfig& limits);
  /// Collects and trains for one iteration, after any prefill. Do not call it again after a signal
  /// or an exception, since an environment may be in the middle of a step.
  Stop iterate();

  /// Returns the current row of metrics.jsonl, including the latest iteration's evaluation, if any.
  Scalars metrics() const { return state_.metrics(evaluator_.scores()); }
  /// Saves a checkpoint, unless the last one is up to date.
  void save_changes();
  /// Ends the run as a stop condition would: logs a row of metrics, saves a checkpoint, and
  /// evaluates if `evaluates`.
  void finish(bool evaluates);

 private:
  /// Runs `work` and counts its time as training time. If `work` throws, saves as much as possible.
  Stop guarded(const std::function<Stop()>& work);
  /// Collects experience and starts an iteration. Returns false if the source is not ready yet.
  bool collect();
  void learn();
  void update();
  /// Throws if too many consecutive updates were skipped because of non-finite gradients.
  void check_gradients();
  /// Evaluates, logs and saves, if each is due.
  Stop end_iteration(bool has_iterated);
  void on_result(const EvalResult& result, const Arrays* snapshot);
  Status status();

  TrainingState& state_;
  const Config& config_;
  Counters& counters_;
  StopRule stop_;
  RunLogger logger_;
  Checkpointer checkpointer_;
  Evaluator evaluator_;
  Progress progress_;
  bool has_played_ = false;
  int64_t skipped_in_a_row_ = 0;
};

}  // namespace reverie

#pragma once

#include "report/progress.h"
#include "train/checkpointer.h"
#include "train/evaluator.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;        // For a new run.
  LearnerGroup group;             // As many as `num_learners`, which all make the same call.
  std::FILE* messages = nullptr;  // For the summary and the progress.
  /// Asked between updates. Once it is true, the run saves a checkpoint and returns.
  std::function<bool()> interrupted = [] { return false; };
};

/// The training loop, for any agent and any source of batches. All that it is given must outlive
/// it.
///
/// Every learner runs it, in step with the others. Only the leader has a folder.
class TrainingLoop {
 public:
  TrainingLoop(TrainingState& state, const data::Episodes* held_out, RunFolder* folder,
               CheckpointManager& checkpoints, const TrainOptions& options);

  /// With a reason, a checkpoint has been saved.
  using Stop = std::optional<StopReason>;

  /// Sets the stop conditions for the iterations that follow, and says if one is met already.
  Stop begin(const StopConfig& limits);
  /// Plays and learns for one iteration, after any prefill. Nothing may follow a signal or an
  /// exception, since environments may have been left in the middle of a step.
  Stop iterate();

  /// As a row of metrics.jsonl has them, with the evaluation of the latest iteration if it had one.
  Scalars metrics() const { return state_.metrics(evaluator_.scores()); }
  /// Saves a checkpoint, unless the last one is up to date.
  void save_changes();
  /// Ends as at a stop condition: with a row of metrics, a checkpoint, and if asked an evaluation.
  void finish(bool evaluates);

 private:
  /// Runs `work` on the clock, and saves what it can if that fails.
  Stop guarded(const std::function<Stop()>& work);
  /// Starts an iteration, unless the source is still filling.
  bool collect();
  void learn();
  void update();
  /// Throws if too many steps in a row have been skipped.
  void check_gradients();
  /// Evaluates, logs and saves, as each falls due.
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

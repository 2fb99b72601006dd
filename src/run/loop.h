#pragma once

#include "core/stopwatch.h"
#include "report/progress.h"
#include "run/evaluator.h"
#include "run/journal.h"
#include "run/shelf.h"
#include "run/training_state.h"

namespace reverie {

struct TrainOptions {
  std::optional<Path> out;        // For a new run.
  Team team;                      // As many as `num_learners`, which all make the same call.
  std::FILE* messages = nullptr;  // For the summary and the progress.
  /// Asked between updates. Once it is true, the run saves a checkpoint and returns.
  std::function<bool()> interrupted = [] { return false; };
};

/// The training loop, for any agent and any feed. All that it is given must outlive it.
///
/// Every learner runs it, in step with the others. Only the leader has a folder, and decides when
/// to evaluate, save and stop.
class TrainingLoop {
 public:
  TrainingLoop(const Setup& setup, TrainingState& state, std::optional<RunFolder>& folder,
               Shelf& shelf, const TrainOptions& options);

  /// The name of a stop condition, or "signal". With one, a checkpoint has been saved.
  using Reason = std::optional<std::string>;

  /// Sets the stop conditions for the iterations that follow, and says if one is met already.
  Reason begin(const StopConfig& limits);
  /// Plays and learns for one iteration, after any prefill. Nothing may follow a "signal" or an
  /// exception, since environments may have been left in the middle of a step.
  Reason iterate();

  /// As a row of metrics.jsonl has them, with the evaluation of the latest iteration if it had one.
  Scalars metrics();
  /// Saves a checkpoint, unless the last one is up to date.
  void save_changes();
  /// Ends as at a stop condition: with a row of metrics, a checkpoint, and if asked an evaluation.
  void wind_up(bool evaluates);

 private:
  /// Runs `work` on the clock, and saves what it can if that fails.
  Reason guarded(const std::function<Reason()>& work);
  /// False while the feed is still filling.
  bool begin_iteration();
  void learn();
  void update();
  /// Throws if too many steps in a row have been skipped.
  void check_gradients();
  /// Evaluates, logs and saves, as each falls due. Returns the reason to stop, if there is one.
  Reason take_stock(bool iterated);
  /// Returns the latest verdict, and sets `merit_` if the agent as it stands is the best so far.
  std::optional<Verdict> evaluate(Reason& stop);
  /// Takes note of a verdict, and returns whether it equals or beats all before it.
  bool accept(const Verdict& verdict);

  void log(Scalars row);
  void save();
  /// Or if the time has come. `steps_count` is false inside an iteration that has played its steps.
  void save_if(bool is_needed, bool steps_count);
  /// Keeps as much as it can of what was learned, and returns a sentence on where that is.
  /// Learners that are no longer `in_step` cannot save their states together.
  std::string rescue(bool in_step);
  /// The leader's. Throws if it has been deleted or emptied.
  RunFolder& own_folder() const;

  /// Runs `work`, and counts its time towards the phase.
  decltype(auto) timed(const char* phase, const auto& work);
  /// Whether the run's steps have entered a new period since `last`, which is then updated.
  bool enters_period(int64_t length, int64_t& last) const;
  /// As far as this learner knows.
  Reason stop_reason(const StopConfig& limits);
  /// The first reason that any learner has.
  Reason agreed(const Reason& own);
  bool is_signalled() const { return signalled_ || options_.interrupted(); }
  const Counters& now();
  Status status();

  const Plan& plan_;
  const Config& config_;
  const Team& team_;
  const TrainOptions& options_;
  TrainingState& state_;
  Counters& counters_;
  std::optional<RunFolder>& folder_;
  Shelf& shelf_;
  std::unique_ptr<Journal> journal_;  // The leader's.
  Evaluator evaluator_;
  Progress progress_;
  StopConfig limits_;
  Scalars verdict_;  // The metrics of the latest iteration's evaluation.
  Stopwatch clock_;
  double earlier_seconds_ = 0;
  double saved_at_;
  int64_t logged_steps_;
  int64_t saved_steps_;
  bool owes_row_;  // The one from a stop inside an iteration gives way to the whole iteration's.
  bool has_changed_;
  bool has_begun_ = false;
  bool has_played_ = false;
  bool is_winding_up_ = false;
  bool owes_save_ = false;
  bool signalled_ = false;
  int64_t skipped_in_a_row_ = 0;
  std::optional<double> merit_;
};

}  // namespace reverie

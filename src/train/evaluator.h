#pragma once

#include <atomic>
#include <future>

#include "data/dataset.h"
#include "train/evaluation.h"
#include "train/stop.h"
#include "train/training_state.h"

namespace reverie {

/// What an evaluation during training found.
struct EvalResult {
  Counters counters;  // Of the agent that was judged, with its `eval_return` or `held_out_loss`.
  Scalars metrics;
  int64_t cut_off = 0;  // Episodes that had not ended.
  int64_t ended = 0;

  /// Higher is better.
  double score() const {
    return counters.eval_return.value_or(-counters.held_out_loss.value_or(0));
  }
};

/// "evaluation -173", "held-out loss 0.41", or both.
std::string describe(const EvalResult& result);

/// Decides when a run is evaluated, and does so: in its environment and on held-out data, whichever
/// it has. The state and the data must outlive it.
class Evaluator {
 public:
  /// Gets each result on the leader; with the weights, if they are no longer the agent's.
  using Listener = std::function<void(const EvalResult&, const Arrays* snapshot)>;

  Evaluator(TrainingState& state, const data::Episodes* held_out, std::function<bool()> interrupted,
            Listener listener);
  ~Evaluator() { abandoned_ = true; }
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// All learners call this together. One is due every few iterations, and at a stop. Returns the
  /// reason to stop, which a result may have changed.
  std::optional<StopReason> run_if_due(bool has_iterated, StopRule& rule,
                                       std::optional<StopReason> stop);
  /// The metrics of the last result that call had, if any.
  const Scalars& scores() const { return scores_; }

  /// Starts evaluating the state's snapshot on another thread, unless it has none or has begun.
  void start_snapshot();
  bool is_busy() const {
    return pending_.valid() &&
           pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

 private:
  std::optional<StopReason> run(const StopRule& rule, std::optional<StopReason> stop);
  void accept(const EvalResult& result, const Arrays* snapshot);
  /// Both give nothing if they were interrupted.
  std::optional<EvalResult> score_agent(const Agent& agent, const Counters& counters);
  std::optional<EvalResult> wait_for_snapshot();
  Evaluation play(const Agent& agent, const Counters& counters, Mode mode);
  void open();

  TrainingState& state_;
  const Plan& plan_;
  const data::Episodes* held_out_;
  std::atomic<bool> abandoned_ = false;
  std::function<bool()> cancelled_;
  Listener listener_;
  Scalars scores_;
  std::atomic<double> rests_until_ = 0;  // In the run's seconds.
  std::unique_ptr<EnvPool> envs_;        // Opened when they are first needed.
  std::unique_ptr<Agent> snapshot_;
  std::future<std::optional<EvalResult>> pending_;
};

}  // namespace reverie

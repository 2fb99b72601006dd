#pragma once

#include <atomic>
#include <future>

#include "data/dataset.h"
#include "train/evaluation.h"
#include "train/stop.h"
#include "train/training_state.h"

namespace reverie {

/// The result of an evaluation during training.
struct EvalResult {
  Counters counters;  // The evaluated agent's, with its `eval_return` or `held_out_loss`.
  Scalars metrics;
  int64_t cut_off = 0;  // Episodes truncated at `longest_episode`.
  int64_t ended = 0;

  /// Returns the score that ranks checkpoints. Higher is better.
  double score() const {
    return counters.eval_return.value_or(-counters.held_out_loss.value_or(0));
  }
};

/// Returns text such as "evaluation -173", "held-out loss 0.41", or both.
std::string describe(const EvalResult& result);

/// Schedules and runs a run's evaluations: in the environment, on held-out data, or both. The state
/// and the data must outlive the evaluator.
class Evaluator {
 public:
  /// Called on the main learner with each result. `snapshot` holds the evaluated weights, or is
  /// null if they are the agent's current weights.
  using Listener = std::function<void(const EvalResult&, const Arrays* snapshot)>;

  Evaluator(TrainingState& state, const data::Episodes* held_out, std::function<bool()> interrupted,
            Listener listener);
  ~Evaluator() { abandoned_ = true; }
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// Evaluates every `evaluation_interval` iterations and when the run stops. Returns the reason to
  /// stop, which the result may have changed. All learners call this together.
  std::optional<StopReason> run_if_due(bool has_iterated, StopRule& rule,
                                       std::optional<StopReason> stop);
  /// Returns the metrics of the result that the latest `run_if_due` got, if any.
  const Scalars& scores() const { return scores_; }

  /// Starts evaluating the state's snapshot on another thread. Does nothing if there is no
  /// snapshot, or its evaluation has already started.
  void start_snapshot();
  bool is_busy() const {
    return pending_.valid() &&
           pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

 private:
  std::optional<StopReason> run(const StopRule& rule, std::optional<StopReason> stop);
  void accept(const EvalResult& result, const Arrays* snapshot);
  /// Both return nullopt if they are interrupted.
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
  /// No automatic evaluation starts before this time, in the run's seconds.
  std::atomic<double> rests_until_ = 0;
  std::unique_ptr<EnvPool> envs_;  // Opened on first use.
  std::unique_ptr<Agent> snapshot_;
  std::future<std::optional<EvalResult>> pending_;
};

}  // namespace reverie

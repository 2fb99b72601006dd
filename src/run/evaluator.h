#pragma once

#include <atomic>
#include <future>

#include "data/dataset.h"
#include "run/checkpoint.h"

namespace reverie {

/// What an evaluation during training found.
struct Verdict {
  Counters counters;  // Of the agent that was judged, with its `eval_return` or `held_out_loss`.
  Scalars metrics;

  /// Higher is better.
  double merit() const {
    return counters.eval_return.value_or(-counters.held_out_loss.value_or(0));
  }
};

/// "evaluation -173", "held-out loss 0.41", or both.
std::string describe(const Verdict& verdict);

/// Judges an agent in its environment and on held-out data, whichever the run has. The plan and
/// the data must outlive it.
class Evaluator {
 public:
  Evaluator(const Plan& plan, const data::Episodes* held_out, std::function<bool()> interrupted);
  ~Evaluator() { abandoned_ = true; }
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  bool is_on() const;
  /// Nothing if it was interrupted.
  std::optional<Verdict> judge(const Agent& agent, const Counters& counters);

  /// Judges a copy of the weights on another thread, until `finish` is called.
  void start(const Arrays& weights, const Counters& counters);
  /// Waits for that verdict. Nothing if none was started.
  std::optional<Verdict> finish();
  bool is_busy() const {
    return pending_.valid() &&
           pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

 private:
  void open();
  double held_out_loss(const Agent& agent) const;

  const Plan& plan_;
  const data::Episodes* held_out_;
  std::atomic<bool> abandoned_ = false;
  std::function<bool()> cancelled_;
  std::unique_ptr<EnvPool> envs_;  // Opened when they are first needed.
  std::unique_ptr<Agent> snapshot_;
  std::future<std::optional<Verdict>> pending_;
};

}  // namespace reverie

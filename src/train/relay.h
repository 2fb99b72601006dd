#pragma once

#include <array>
#include <atomic>

#include "base/stopwatch.h"
#include "train/plan.h"

namespace reverie {

/// A policy that acts on one thread and gets new weights from another, and neither waits. It has
/// two agents: the learner fills the spare one, and acting changes over to it between two steps.
class Relay final : public BatchPolicy {
 public:
  Relay(const Plan& plan, const PolicyOptions& options);

  /// For the learner. False, with nothing done, until acting has taken the last offer.
  bool offer(const Agent& agent);
  /// The seconds since the weights that act were offered.
  double age() const { return clock_.seconds() - offered_at_; }

  Arrays act(const Arrays& observation, const Array& first) override;
  void replace_action(int64_t row, const Arrays& action) override;
  Array states() const override { return runners_[acting_].policy->states(); }

 private:
  struct Runner {
    std::unique_ptr<Agent> agent;
    std::unique_ptr<BatchPolicy> policy;
    double offered_at = 0;
  };

  Stopwatch clock_;
  std::array<Runner, 2> runners_;
  // While this is set the acting thread owns the spare, and may change which one that is.
  std::atomic<bool> has_offer_ = false;
  size_t acting_ = 0;
  std::atomic<double> offered_at_ = 0;
};

}  // namespace reverie

#pragma once

#include <array>
#include <atomic>

#include "base/stopwatch.h"
#include "train/plan.h"

namespace reverie {

/// A policy that acts on one thread and gets new weights from another, without either waiting. It
/// holds two agents. The learner copies weights into the spare agent, and the acting thread
/// switches to that agent between two steps.
class Relay final : public BatchPolicy {
 public:
  Relay(const Plan& plan, const PolicyOptions& options);

  /// Offers the learner's weights. Does nothing and returns false if the acting thread has not yet
  /// taken the previous offer.
  bool offer(const Agent& agent);
  /// Returns the seconds since the weights in use were offered.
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
  // While this is set, the acting thread owns the spare agent and may change `acting_`.
  std::atomic<bool> has_offer_ = false;
  size_t acting_ = 0;
  std::atomic<double> offered_at_ = 0;
};

}  // namespace reverie

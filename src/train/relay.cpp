#include "train/relay.h"

namespace reverie {

Relay::Relay(const Plan& plan, const PolicyOptions& options) {
  for (Runner& runner : runners_) {
    runner.agent = plan.make_lone_agent();
    runner.policy = runner.agent->policy(options);
    // A policy's first step is slow, so warm it up now and then restore its state.
    Arrays untouched;
    runner.policy->serialize(Archive::saving(untouched));
    runner.policy->act(allocate(plan.spaces.observation, options.rows),
                       Array(DType::kBool, {options.rows}));
    runner.policy->serialize(Archive::restoring(untouched));
  }
}

bool Relay::offer(const Agent& agent) {
  if (has_offer_) return false;
  Runner& spare = runners_[1 - acting_];
  spare.agent->copy_policy(agent);
  spare.offered_at = clock_.seconds();
  has_offer_ = true;
  return true;
}

Arrays Relay::act(const Arrays& observation, const Array& first) {
  if (has_offer_) {
    Arrays memory;
    runners_[acting_].policy->serialize(Archive::saving(memory));
    acting_ = 1 - acting_;
    runners_[acting_].policy->serialize(Archive::restoring(memory));
    offered_at_ = runners_[acting_].offered_at;
    has_offer_ = false;
  }
  return runners_[acting_].policy->act(observation, first);
}

void Relay::replace_action(int64_t row, const Arrays& action) {
  runners_[acting_].policy->replace_action(row, action);
}

}  // namespace reverie

#pragma once

#include "base/random.h"
#include "spaces/space.h"

namespace reverie {

/// The range of the log standard deviation of a cloned Gaussian policy. Without a lower bound,
/// actions recorded without noise would shrink the standard deviation until training diverges.
constexpr double kLeastLogDeviation = -5;
constexpr double kLargestLogDeviation = 20;
/// The number of integration steps in which a flow policy turns noise into actions.
constexpr int kFlowPasses = 10;

/// Converts between an agent's actions and an environment's. When `normalized`, the agent's
/// continuous actions span [−1, 1] whatever the environment's bounds.
struct ActionUnits {
  Space space;
  bool normalized = true;

  /// Both accept a single action or a batch of actions.
  Arrays to_env(Arrays action) const;
  Arrays to_agent(Arrays action) const;
  /// Returns a uniformly random legal action for each row of `observations`, in the agent's units.
  Arrays random(const Arrays& observations, Rng& rng) const;
};

}  // namespace reverie

#pragma once

#include "base/random.h"
#include "spaces/space.h"

namespace reverie {

/// The range of a cloned Gaussian's ln σ. Without a floor, actions that were recorded with no noise
/// would narrow it until training falls apart.
constexpr double kLeastLogDeviation = -5;
constexpr double kLargestLogDeviation = 20;
/// The steps in which a flow carries noise to actions.
constexpr int kFlowPasses = 10;

/// Relates an agent's actions to an environment's. When `normalized`, the agent's continuous
/// actions span [−1, 1] whatever the environment's bounds.
struct ActionUnits {
  Space space;
  bool normalized = true;

  /// Both convert one action, or rows of them.
  Arrays to_env(Arrays action) const;
  Arrays to_agent(Arrays action) const;
  /// A uniformly random legal action for each row of `observations`, in the agent's units.
  Arrays random(const Arrays& observations, Rng& rng) const;
};

}  // namespace reverie

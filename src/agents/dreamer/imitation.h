#pragma once

#include "agents/dreamer/actor.h"

/// What recorded data tells the actor, beside what happens and what pays.
namespace reverie::dreamer {

/// The actions of N replayed slots.
struct Shown {
  Tensor actions;  // [N, A]
  Tensor weights;  // [N], as a Batch's `imitation`. Undefined without recorded data.
};

/// The weighted negative log-likelihood of the shown actions.
Tensor imitation_loss(const ActionSample& choice, const Shown& shown);

/// On data alone nothing corrects a wrong guess about an action that was never tried, and an actor
/// seeks such guesses out. So a second actor learns the behaviour that was recorded, and the first
/// is free only among the actions that are likely under it: widely where the data is varied, and
/// hardly at all where it is not.
struct Behavior {
  Behavior(const Spaces& spaces, const ModelSize& size, nn::Initializer init);

  ActionSample operator()(const nn::Inputs& features, const Tensor& mask) const;
  /// [N]: how far the actor's `choice` at those features strays from it.
  Tensor straying(const nn::Inputs& features, const ActionSample& choice) const;

  void parts(auto&& part) { actor.parts(part); }

  Actor actor;
};

inline bool learns_behavior(const Config& config) {
  return config.is_offline() && config.train_actor && config.imitation_scale > 0;
}

}  // namespace reverie::dreamer

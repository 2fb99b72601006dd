#pragma once

#include "agents/dreamer/actor.h"

namespace reverie::dreamer {

/// The actions of N replayed slots.
struct Shown {
  Tensor actions;  // [N, A]
  Tensor weights;  // [N], as a Batch's `imitation`.
};

/// A second actor, which learns what recorded data does. The first is free among the actions that
/// are likely under it, and pays for others. So it imitates closely where the data is consistent,
/// and hardly at all where the data is varied.
///
/// On data alone that is a wall, since nothing corrects a wrong guess about an untried action, and
/// an actor seeks such guesses out. Beside an environment it is a pull, which better returns
/// overcome.
struct Behavior {
  Behavior(const Spaces& spaces, const Config& config);

  /// In both methods the actor has made `choice` at those features.
  Tensor loss(const nn::Inputs& features, const ActionSample& choice, const Shown& shown) const;
  /// [N]: what the actor pays.
  Tensor straying(const nn::Inputs& features, const ActionSample& choice) const;

  void parts(auto&& part) { actor.parts(part); }

  Actor actor;
  bool is_wall;
};

inline bool learns_behavior(const Config& config) {
  return !config.data.paths.empty() && config.train_actor && config.imitation_scale > 0;
}

}  // namespace reverie::dreamer

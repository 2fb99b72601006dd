#pragma once

#include "agents/dreamer/actor.h"

namespace reverie::dreamer {

/// The recorded actions at N replayed steps.
struct Shown {
  Tensor actions;  // [N, A]
  Tensor weights;  // [N]: see `Batch::imitation`.
};

/// The behaviour model: a second actor that learns to predict the actions in recorded data. The
/// main actor is penalised for actions that are unlikely under this model, and may choose freely
/// among the likely ones. The main actor therefore imitates closely where the data is consistent,
/// and hardly at all where the data is varied.
///
/// Offline, the penalty is a "wall": it is strong, and applies at every imagined step. No new
/// experience corrects a wrong prediction about an untried action, and the actor would exploit such
/// errors. With an environment, the penalty is a "pull": it applies only at recorded steps, and
/// higher returns can outweigh it.
struct Behavior {
  Behavior(const Spaces& spaces, const Config& config);

  /// Returns the loss that fits the behaviour model to the recorded actions. `choice` is the main
  /// actor's sample at `features`, and tells which actions are legal.
  Tensor loss(const nn::Inputs& features, const ActionSample& choice, const Shown& shown) const;
  /// Returns the main actor's penalty, [N], for having sampled `choice` at `features`.
  Tensor straying(const nn::Inputs& features, const ActionSample& choice) const;

  void parts(auto&& part) { actor.parts(part); }

  Actor actor;
  bool is_wall;
};

inline bool learns_behavior(const Config& config) {
  return !config.data.paths.empty() && config.train_actor && config.imitation_scale > 0;
}

}  // namespace reverie::dreamer

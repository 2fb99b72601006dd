#pragma once

#include "dreamer/state.h"
#include "nn/action_layout.h"

namespace reverie::dreamer {

/// Sampled actions, with the distribution that they came from.
struct Choice {
  Tensor action;  // [..., A]. Only its continuous values, being reparameterised, have a gradient.
  Tensor probs;   // [..., choices]; undefined if no part is discrete.
  Tensor deviation;  // [..., values]; undefined if none is continuous.

  /// Of the discrete parts.
  Tensor log_prob() const;
  Tensor entropy() const;
};

Choice stack(std::span<const Choice> choices);

/// In both methods `mask`, [N, choices] bool, may be undefined. Otherwise each discrete field takes
/// one of the choices that it allows, or any if it allows none.
struct Actor {
  Actor(const Space& actions, const ModelSize& size, nn::Initializer& init);

  /// `noise` has a uniform column for each discrete field, then a normal one for each value.
  Choice sample(const State& state, const Tensor& noise, const Tensor& mask = {}) const;
  /// The most likely action.
  Tensor mode(const State& state, const Tensor& mask = {}) const;

  void parts(auto&& part) {
    part("main", main);
    part("spread", spread);
  }

  ActionLayout layout;
  nn::Head main;                   // Gives the logits, then the means.
  std::optional<nn::Head> spread;  // Gives the deviations.
};

}  // namespace reverie::dreamer

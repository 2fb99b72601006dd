#pragma once

#include "core/space.h"
#include "dreamer/state.h"

namespace reverie::dreamer {

/// Sampled actions, [..., A], with the distribution that they came from.
struct Choice {
  Tensor action;     // One-hot and without gradient, or continuous and reparameterised.
  Tensor probs;      // Of a discrete actor.
  Tensor deviation;  // Of a continuous one.

  bool is_discrete() const { return probs.defined(); }
  /// Discrete actions only.
  Tensor log_prob() const { return (probs * action).sum(-1).log(); }
  Tensor entropy() const;
};

Choice stack(std::span<const Choice> choices);

/// An action as the dynamics take it: one beyond ±1 is scaled back, and keeps a gradient.
inline Tensor within_bounds(const Tensor& action) {
  return action / action.detach().abs().clamp_min(1);
}

struct Actor {
  Actor(const Field& action, const ModelSize& size, nn::Initializer& init);

  /// `noise` is uniform, [N, 1], for discrete actions, and normal, [N, A], for continuous ones.
  Choice sample(const State& state, const Tensor& noise) const;
  /// The most likely action.
  Tensor mode(const State& state) const;

  void parts(auto&& part) {
    part("main", main);
    part("spread", spread);
  }

  nn::Head main;                   // Gives the logits, or the mean.
  std::optional<nn::Head> spread;  // Gives a continuous action's deviation.
};

}  // namespace reverie::dreamer

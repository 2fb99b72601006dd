#pragma once

#include "agents/dreamer/state.h"
#include "nn/action_layout.h"

namespace reverie::dreamer {

/// Returns log(probs), kept finite. An illegal choice has probability 0, and must add 0 to a sum of
/// p·log(p) instead of NaN.
inline Tensor safe_log(const Tensor& probs) { return probs.clamp_min(1e-20).log(); }

/// Sampled actions, with the distribution that they came from.
struct ActionSample {
  Tensor action;     // [..., A]. Only continuous values can have a gradient, by reparameterisation.
  Tensor probs;      // [..., choices]. Undefined without discrete actions.
  Tensor deviation;  // [..., values]: standard deviations. Undefined without continuous actions.
  Tensor centre;     // [..., values]: the means before tanh. Undefined likewise.
  Tensor mean;       // [..., values]. Defined only if continuous actions learn by REINFORCE.

  bool is_reparameterised() const { return deviation.defined() && !mean.defined(); }
  /// Returns the log-probability of the parts of the action that are not reparameterised. The
  /// result is undefined if there are no such parts.
  Tensor log_prob() const;
  Tensor entropy() const;
};

ActionSample stack(std::span<const ActionSample> choices);

/// The policy network. It outputs a categorical distribution for each discrete field of the action,
/// and a normal distribution for each continuous value.
///
/// The action mask, [N, choices] bool, may be undefined. With a mask, each discrete field takes one
/// of the allowed choices, or any choice if the mask allows none.
struct Actor {
  Actor() = default;
  Actor(const Space& actions, nn::MlpShape shape, const ModelSize& size, nn::Initializer& init);

  /// Samples an action. `noise` has a uniform column for each discrete field, then a normal column
  /// for each continuous value. The optional `temperature`, [N, 1], divides the logits and
  /// multiplies the noise of the continuous values.
  ActionSample sample(const nn::Inputs& features, const Tensor& noise, const Tensor& mask = {},
                      const Tensor& temperature = {}) const;
  /// Returns the most likely action.
  Tensor mode(const nn::Inputs& features, const Tensor& mask = {}) const;

  void parts(auto&& part) {
    part("main", main);
    part("spread", spread);
  }

  ActionLayout layout;
  Recipe recipe;
  float unimix;
  nn::Head main;  // Outputs the logits, then the means.
  // Outputs the standard deviations, from the features or from the MLP of `main`.
  std::optional<nn::Head> spread;
};

}  // namespace reverie::dreamer

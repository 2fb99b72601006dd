#pragma once

#include "agents/dreamer/state.h"
#include "nn/action_layout.h"

namespace reverie::dreamer {

/// Illegal choices have a probability of 0, which must add nothing to a sum, and not NaN.
inline Tensor safe_log(const Tensor& probs) { return probs.clamp_min(1e-20).log(); }

/// Sampled actions, with the distribution that they came from.
struct ActionSample {
  Tensor
      action;    // [..., A]. Only its continuous values may have a gradient, by reparameterisation.
  Tensor probs;  // [..., choices]; undefined if no part is discrete.
  Tensor deviation;  // [..., values]; undefined if none is continuous.
  Tensor centre;     // The same: the mean before its tanh.
  Tensor mean;       // The same, but undefined too if the values are reparameterised.

  bool is_reparameterised() const { return deviation.defined() && !mean.defined(); }
  /// Of the parts that are not; undefined if there are none.
  Tensor log_prob() const;
  Tensor entropy() const;
};

ActionSample stack(std::span<const ActionSample> choices);

/// In both methods `mask`, [N, choices] bool, may be undefined. Otherwise each discrete field takes
/// one of the choices that it allows, or any if it allows none.
struct Actor {
  Actor() = default;
  Actor(const Space& actions, nn::MlpShape shape, const ModelSize& size, nn::Initializer& init);

  /// `noise` has a uniform column for each discrete field, then a normal one for each value.
  /// A `temperature`, [N, 1], divides the logits and multiplies the values' noise.
  ActionSample sample(const nn::Inputs& features, const Tensor& noise, const Tensor& mask = {},
                      const Tensor& temperature = {}) const;
  /// The most likely action.
  Tensor mode(const nn::Inputs& features, const Tensor& mask = {}) const;

  void parts(auto&& part) {
    part("main", main);
    part("spread", spread);
  }

  ActionLayout layout;
  Recipe recipe;
  float unimix;
  nn::Head main;                   // Gives the logits, then the means.
  std::optional<nn::Head> spread;  // Gives the deviations, from the features or from main's MLP.
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/cloning/flow.h"
#include "nn/action_layout.h"

namespace reverie::cloning {

/// A policy's action distribution in N rows. Each discrete field has a categorical. The continuous
/// values have a diagonal Gaussian with no squashing, unless a flow produces them.
struct ActionDistribution {
  Tensor logits;         // [N, choices]. An illegal choice has a very negative logit.
  Tensor mean;           // [N, values]
  Tensor log_deviation;  // [N, values]

  /// Returns the log-probabilities, [N], of actions in the layout's vector form.
  Tensor log_prob(const Tensor& actions, const nn::ActionLayout& layout) const;
  /// Returns the most likely action.
  Tensor mode(const nn::ActionLayout& layout) const;
  /// Samples an action, using the noise in `uniform`, [N, choices], and `normal`, [N, values].
  Tensor sample(const Tensor& uniform, const Tensor& normal, const nn::ActionLayout& layout) const;
};

/// The policy network: an encoder, hidden layers, a policy head, and for MARWIL a value head. A
/// flow has its own hidden layers. A part that would have no outputs is left out.
struct Network {
  Network(const Spaces& spaces, const Config& config, nn::Initializer init);

  /// Returns the hidden layers' output, or an undefined tensor if no head reads that output.
  Tensor trunk(const Features& features) const {
    return policy || value ? hidden(features.parts) : Tensor();
  }
  /// Returns the action distribution. `mask`, [N, choices] bool, may be undefined. The network must
  /// have a `policy` head.
  ActionDistribution distribution(const Tensor& trunk, const Tensor& mask) const;

  void parts(auto&& part) {
    encoder.parts(part);
    part("hidden", hidden);
    part("policy", policy);
    part("value", value);
    part("flow", flow);
  }

  nn::ActionLayout layout;
  Encoder encoder;
  Hidden hidden;
  std::optional<nn::Linear> policy;  // Outputs logits, then means, then log standard deviations.
  std::optional<nn::Linear> value;
  std::optional<Flow> flow;
};

}  // namespace reverie::cloning

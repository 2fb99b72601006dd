#pragma once

#include "agents/cloning/flow.h"
#include "nn/action_layout.h"

namespace reverie::cloning {

/// A policy's distribution in N rows: a categorical for each discrete field of the action, and a
/// diagonal Gaussian, with no squashing, for its continuous values unless a flow gives them.
struct ActionDistribution {
  Tensor logits;         // [N, choices]; an illegal choice's is far below the rest.
  Tensor mean;           // [N, values]
  Tensor log_deviation;  // [N, values]

  /// [N], of actions in the layout's form.
  Tensor log_prob(const Tensor& actions, const nn::ActionLayout& layout) const;
  /// The most likely action.
  Tensor mode(const nn::ActionLayout& layout) const;
  /// From `uniform`, [N, choices], and `normal`, [N, values].
  Tensor sample(const Tensor& uniform, const Tensor& normal, const nn::ActionLayout& layout) const;
};

/// Features → hidden layers → the policy's head, and for MARWIL a value's. A flow has its own
/// hidden layers. What has nothing to give is left out.
struct Network {
  Network(const Spaces& spaces, const Config& config, nn::Initializer init);

  /// Undefined if there is no head to read it.
  Tensor trunk(const Features& features) const {
    return policy || value ? hidden(features.parts) : Tensor();
  }
  /// `mask`, [N, choices] bool, may be undefined. Needs `policy`.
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
  std::optional<nn::Linear> policy;  // Gives the logits, then the means, then the log deviations.
  std::optional<nn::Linear> value;
  std::optional<Flow> flow;
};

}  // namespace reverie::cloning

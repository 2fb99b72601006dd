#pragma once

#include "config/config.h"
#include "nn/action_layout.h"
#include "nn/image_coders.h"
#include "nn/observation.h"

namespace reverie::cloning {

using nn::Tensor;

/// A policy's distribution in N rows: a categorical for each discrete field of the action, and a
/// diagonal Gaussian, with no squashing, for its continuous values.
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

/// Observation → hidden layers → the policy's head, and for MARWIL a value's. An image first goes
/// through Dreamer's convolutions. It has no memory of earlier steps.
struct Network {
  Network(const Spaces& spaces, const Config& config, nn::Initializer init);

  Tensor features(const nn::Observations& observations) const;
  /// `mask`, [N, choices] bool, may be undefined.
  ActionDistribution distribution(const Tensor& features, const Tensor& mask) const;

  void parts(auto&& part) {
    part("images", images);
    part("hidden", hidden);
    part("policy", policy);
    part("value", value);
  }

  nn::ActionLayout layout;
  bool uses_relu;
  std::vector<nn::ImageEncoder> images;
  std::vector<nn::Linear> hidden;
  nn::Linear policy;  // Gives the logits, then the means, then the log deviations.
  std::optional<nn::Linear> value;
};

}  // namespace reverie::cloning

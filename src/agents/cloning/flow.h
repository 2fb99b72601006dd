#pragma once

#include "agents/cloning/layers.h"

namespace reverie::cloning {

/// Flow matching (Lipman et al., 2023) over a chunk of continuous actions. It learns the velocity
/// that carries normal noise to the recorded chunks, so it can draw from any number of modes.
/// `choices`, [N, choices], are the action's discrete parts, which the values then fit.
struct Flow {
  Flow(int64_t inputs, int64_t values, const CloningConfig& config, nn::Initializer& init);

  /// Fits the scale to typical actions, [N, values].
  void calibrate(const Tensor& actions) const;
  /// [N]
  Tensor errors(const Features& features, const Tensor& choices, const Tensor& chunks,
                const Examples& examples) const;
  /// The chunks that `noise` flows to.
  Tensor sample(const Features& features, const Tensor& choices, const Tensor& noise) const;

  void parts(auto&& part) { velocity.parts(part); }
  nn::NamedTensors scale() const { return {{"flow.mean", mean}, {"flow.deviation", deviation}}; }

  int64_t width;  // Of a chunk.
  Perceptron velocity;
  Tensor mean;  // The flow works in the actions' own deviations from their mean.
  Tensor deviation;
};

}  // namespace reverie::cloning

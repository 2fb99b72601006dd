#pragma once

#include "agents/cloning/layers.h"

namespace reverie::cloning {

/// Flow matching (Lipman et al., 2023) over a chunk of continuous actions. The network learns a
/// velocity that carries normal noise to the recorded chunks, so it can model any number of modes.
/// The flow is conditioned on `choices`, [N, choices], which are the action's discrete parts.
struct Flow {
  Flow(int64_t inputs, int64_t values, const CloningConfig& config, nn::Initializer& init);

  /// Fits `mean` and `deviation` to typical actions, [N, values].
  void calibrate(const Tensor& actions) const;
  /// Returns the mean squared error of the predicted velocity for each example, [N].
  Tensor errors(const Features& features, const Tensor& choices, const Tensor& chunks,
                const Examples& examples) const;
  /// Integrates the flow from `noise`, and returns the resulting chunks.
  Tensor sample(const Features& features, const Tensor& choices, const Tensor& noise) const;

  void parts(auto&& part) { velocity.parts(part); }
  nn::NamedTensors scale() const { return {{"flow.mean", mean}, {"flow.deviation", deviation}}; }

  int64_t width;  // The number of values in a chunk.
  Perceptron velocity;
  Tensor mean;  // The flow works on actions standardised by `mean` and `deviation`.
  Tensor deviation;
};

}  // namespace reverie::cloning

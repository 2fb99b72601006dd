#pragma once

#include <span>

#include "core/config.h"
#include "nn/action_layout.h"
#include "nn/layers.h"
#include "nn/observation.h"

namespace reverie::dreamer {

using nn::ActionLayout;
using nn::Observations;
using nn::Tensor;

/// The model's state in N rows: a recurrent part and a sampled latent.
struct State {
  Tensor h;      // [N, D]
  nn::OneHot z;  // K categoricals of C classes

  nn::Inputs features() const { return {h, z}; }
  State detach() const { return {.h = h.detach(), .z = z.detach()}; }
};

/// Joins rows.
inline State cat(std::span<const State> states) {
  std::vector<Tensor> h;
  std::vector<nn::OneHot> z;
  for (const State& state : states) {
    h.push_back(state.h);
    z.push_back(state.z);
  }
  return {.h = at::cat(h), .z = nn::cat(z)};
}

/// The MLP of every head that reads a state's features.
inline nn::MlpShape feature_mlp(const ModelSize& size) {
  return {.inputs = size.feature_width(), .units = size.dense_units, .layers = size.layers};
}

}  // namespace reverie::dreamer

#pragma once

#include <span>

#include "config/config.h"
#include "nn/action_layout.h"
#include "nn/layers.h"
#include "nn/observation.h"

namespace reverie::dreamer {

using nn::ActionLayout;
using nn::Observations;
using nn::Tensor;

/// The world model's state in N rows: a recurrent state h and a sampled latent z.
struct State {
  Tensor h;      // [N, D]
  nn::OneHot z;  // K categoricals of C classes

  nn::Inputs features() const { return {h, z}; }
  State detach() const { return {.h = h.detach(), .z = z.detach()}; }
  State rows(int64_t first, int64_t count) const {
    return {.h = h.narrow(0, first, count), .z = z.rows(first, count)};
  }

  /// Converts each state to a row of bytes: h in 16-bit fixed point (h is within ±1), then the
  /// latent's classes. `unpacked` converts back.
  Tensor packed() const {
    return nn::join({(nn::widened(h) * kFixedOne).round().to(at::kShort), z.classes.to(at::kShort)})
        .view(at::kByte);
  }
  static State unpacked(const Tensor& bytes, const Shape& latent_shape) {
    const Tensor values = bytes.view(at::kShort);
    return {.h = values.slice(1, 0, -latent_shape[0]).to(at::kFloat) / kFixedOne,
            .z = {.classes = values.slice(1, -latent_shape[0]).to(at::kLong),
                  .class_count = latent_shape[1]}};
  }

  static constexpr double kFixedOne = 32767;
};

/// Concatenates states along their first axis.
inline State cat(std::span<const State> states) {
  if (states.size() == 1) return states[0];
  std::vector<Tensor> h;
  std::vector<nn::OneHot> z;
  for (const State& state : states) {
    h.push_back(state.h);
    z.push_back(state.z);
  }
  return {.h = at::cat(h), .z = nn::cat(z)};
}

/// Returns the MLP shape of a head that reads a state's features.
inline nn::MlpShape feature_mlp(const ModelSize& size) {
  return {.inputs = size.feature_width(), .units = size.dense_units, .layers = size.layers};
}

/// Returns the MLP shape of the heads that predict rewards, continue flags and action masks.
inline nn::MlpShape outcome_mlp(const ModelSize& size) {
  nn::MlpShape shape = feature_mlp(size);
  if (size.recipe.shallow_heads) shape.layers = 1;
  return shape;
}

}  // namespace reverie::dreamer

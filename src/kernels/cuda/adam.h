#pragma once

#include "kernels/cuda/lanes.h"

namespace reverie::kernels::cuda {

/// Applies one step of Adam or LaProp, with one row for each value. Numbers that change between
/// steps are read from device memory, because a captured launch keeps its arguments.
struct Adam {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& /*lanes*/, int64_t i) const {
    if (!*is_finite) return;
    const float g = gradients[i] * *gradient_scale;
    const float v = second[i] + second_rate * (g * g - second[i]);
    const float size = sqrtf(v / static_cast<float>(*second_correction)) + epsilon;
    const float m = first[i] + first_rate * ((laprop ? g / size : g) - first[i]);
    const float moved = values[i] - static_cast<float>(*step_size) * (laprop ? m : m / size);
    first[i] = m;
    second[i] = v;
    values[i] = moved;
  }

  Grid grid;
  float first_rate;   // 1 − β₁.
  float second_rate;  // 1 − β₂.
  float epsilon;
  bool laprop;
  const bool* is_finite;            // The step is skipped if this is false.
  const float* gradient_scale;      // The clipping factor.
  const double* step_size;          // The learning rate over the first moment's bias correction.
  const double* second_correction;  // 1 − β₂^steps.
  const float* gradients;
  float* first;
  float* second;
  float* values;
};

}  // namespace reverie::kernels::cuda

#pragma once

#include <cstddef>

namespace reverie::kernels {

struct AdamStep {
  float gradient_scale;     // The clipping factor.
  float first_rate;         // 1 − β₁.
  float second_rate;        // 1 − β₂.
  float step_size;          // The learning rate over the first moment's bias correction.
  float second_correction;  // 1 − β₂^steps.
  float epsilon;
  bool laprop;  // Scales the gradient before it enters the first moment, not after.
};

/// Applies one step of Adam or LaProp to `count` values.
void adam(AdamStep step, size_t count, const float* gradients, float* first, float* second,
          float* values);

}  // namespace reverie::kernels

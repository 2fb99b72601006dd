#pragma once

#include "kernels/rows.h"

namespace reverie::kernels {

/// A norm over each row. `gain` and `shift` have one value for each column. A layer norm adds the
/// shift to its output. An RMS norm adds the shift to its input, and does not subtract the mean.
struct Norm {
  const float* gain;
  const float* shift;
  float epsilon;
  bool is_rms = false;
};

/// The buffers to which a backward pass adds the gradients of the gain and the shift.
struct NormGradients {
  float* gain;
  float* shift;
};

/// Computes y = silu(norm(x)).
void norm_silu(In x, Norm norm, Out y);
void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm);

/// Splits norm(x) into thirds (r, c, u), and computes next = g·tanh(σ(r)·c) + (1 − g)·h with
/// g = σ(u − 1).
void gru_gate(In x, Norm norm, In h, Out next);
void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm);

/// Applies the GRU's gate to x + bias, with no norm. `x` and `h` are split into `groups` parts, and
/// each part is gated separately.
void block_gate(In x, const float* bias, size_t groups, In h, Out next);
/// Writes `dx` and `dh`, and adds to `dbias`.
void block_gate_backward(In x, const float* bias, size_t groups, In h, In dnext, Out dx, Out dh,
                         float* dbias);

}  // namespace reverie::kernels

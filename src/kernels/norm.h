#pragma once

#include "kernels/rows.h"

namespace reverie::kernels {

/// A norm over each row. `gain` and `shift` have one value for each column. A layer norm adds the
/// shift to its output. An RMS norm adds it to its input, and does not centre that.
struct Norm {
  const float* gain;
  const float* shift;
  float epsilon;
  bool is_rms = false;
};

/// Where a backward pass adds its rows' share of the norm's gradients.
struct NormGradients {
  float* gain;
  float* shift;
};

/// y = silu(norm(x)).
void norm_silu(In x, Norm norm, Out y);
void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm);

/// Cuts norm(x) in thirds (r, c, u); next = g·tanh(σ(r)·c) + (1 − g)·h, with g = σ(u − 1).
void gru_gate(In x, Norm norm, In h, Out next);
void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm);

/// The same gate on x + bias, with no norm, in each of `groups` pieces of x and of h by itself.
void block_gate(In x, const float* bias, size_t groups, In h, Out next);
/// Adds to `dbias`.
void block_gate_backward(In x, const float* bias, size_t groups, In h, In dnext, Out dx, Out dh,
                         float* dbias);

}  // namespace reverie::kernels

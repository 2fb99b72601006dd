#pragma once

#include "nn/ops/norm.h"

namespace reverie::nn {

/// Applies the gate of Dreamer's GRU after a layer norm. Splits norm(x) into thirds (r, c, u), and
/// returns g·tanh(σ(r)·c) + (1 − g)·h with g = σ(u − 1).
Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h);

/// Applies the GRU's gate to x + bias, with no norm. `x` and `h` are split into `groups` parts, and
/// each part is gated separately.
Tensor block_gate(const Tensor& x, const Weight& bias, const Tensor& h, int64_t groups);

}  // namespace reverie::nn

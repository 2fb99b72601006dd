#pragma once

#include "nn/ops/norm.h"

namespace reverie::nn {

/// The gate of Dreamer's GRU, under a layer norm. Cuts norm(x) in thirds (r, c, u), and returns
/// g·tanh(σ(r)·c) + (1 − g)·h with g = σ(u − 1).
Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h);

/// The same gate on x + bias, with no norm, in each of `groups` pieces of x and of h by itself.
Tensor block_gate(const Tensor& x, const Weight& bias, const Tensor& h, int64_t groups);

}  // namespace reverie::nn

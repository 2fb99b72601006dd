#pragma once

#include "nn/module.h"

namespace reverie::nn {

/// The parameters of a layer norm over the last axis.
struct Norm {
  Norm(int64_t width, const Initializer& init)
      : gain(init.constant({width}, 1)), shift(init.constant({width}, 0)) {}

  void parts(auto&& part) {
    part("gain", gain);
    part("shift", shift);
  }

  Tensor gain;
  Tensor shift;
};

/// silu(norm(x)).
Tensor norm_silu(const Tensor& x, const Norm& norm);

/// The gate of Dreamer's GRU. Cuts norm(x) in thirds (r, c, u), and returns
/// g·tanh(σ(r)·c) + (1 − g)·h with g = σ(u − 1).
Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h);

}  // namespace reverie::nn

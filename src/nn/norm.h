#pragma once

#include "nn/module.h"

namespace reverie::nn {

/// The parameters of a norm over the last axis: a layer norm, or an RMS norm. The second has no
/// shift of its own, and `shift` is then the bias of the layer before it, added to the input.
struct Norm {
  Norm(int64_t width, const Initializer& init)
      : gain(init.constant({width}, 1)),
        shift(init.constant({width}, 0)),
        is_rms(init.has_rms_layers()) {}

  void parts(auto&& part) {
    part("gain", gain);
    part(is_rms ? "bias" : "shift", shift);
  }

  Tensor gain;
  Tensor shift;
  bool is_rms;
};

/// silu(norm(x)).
Tensor norm_silu(const Tensor& x, const Norm& norm);

/// The gate of Dreamer's GRU, under a layer norm. Cuts norm(x) in thirds (r, c, u), and returns
/// g·tanh(σ(r)·c) + (1 − g)·h with g = σ(u − 1).
Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h);

/// The same gate on x + bias, with no norm, in each of `groups` pieces of x and of h by itself.
Tensor block_gate(const Tensor& x, const Tensor& bias, const Tensor& h, int64_t groups);

}  // namespace reverie::nn

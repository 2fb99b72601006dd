#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// A reparameterised draw, with the distribution that it came from.
struct NormalSample {
  Tensor mean;
  Tensor deviation;
  Tensor values;
};

/// Draws with mean = tanh(centre) and deviation = least + (1 − least)·σ(wideness + 2). The tensors
/// are all [N, values], and `noise` is standard normal.
NormalSample sample_normal(const Tensor& centre, const Tensor& wideness, const Tensor& noise,
                           double least);

}  // namespace reverie::nn

#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// A reparameterised sample, with the mean and standard deviation of its distribution.
struct NormalSample {
  Tensor mean;
  Tensor deviation;
  Tensor values;
};

/// Samples from a normal distribution with mean tanh(centre) and standard deviation
/// least + (1 − least)·σ(wideness + 2). All tensors are [N, values], and `noise` is standard
/// normal.
NormalSample sample_normal(const Tensor& centre, const Tensor& wideness, const Tensor& noise,
                           double least);

}  // namespace reverie::nn

#pragma once

#include "nn/tensor.h"

/// Numbers of unknown scale, predicted as a distribution over bins in symlog space.
namespace reverie::nn {

constexpr int64_t kBins = 255;

inline Tensor symlog(const Tensor& x) { return x.sign() * x.abs().log1p(); }

/// Written so that the gradient at 0 is 1; sign(x)·(e^|x| − 1) would give 0 there.
inline Tensor symexp(const Tensor& x) { return at::where(x < 0, -(-x).expm1(), x.expm1()); }

/// The mean of the bins under softmax(logits), in symlog space: [..., kBins] → [...].
Tensor twohot_mean(const Tensor& logits);

/// The cross-entropy of `logits`, [..., kBins], against each of `targets`, [..., M], which are in
/// symlog space and take no gradient. A target weighs on its two nearest bins. Returns [..., M].
Tensor twohot_loss(const Tensor& logits, const Tensor& targets);

}  // namespace reverie::nn

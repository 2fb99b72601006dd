#pragma once

#include "nn/tensor.h"

/// Numbers of unknown scale, predicted as a distribution over bins that are even in symlog space.
namespace reverie::nn {

constexpr int64_t kBins = 255;

inline Tensor symlog(const Tensor& x) { return x.sign() * x.abs().log1p(); }

/// Written so that the gradient at 0 is 1; sign(x)·(e^|x| − 1) would give 0 there.
inline Tensor symexp(const Tensor& x) { return at::where(x < 0, -(-x).expm1(), x.expm1()); }

/// The units in which bins are averaged, and in which a target is shared between two of them.
struct Twohot {
  bool in_real_units = false;  // Or else in symlog space.

  /// From real units to these.
  Tensor encode(const Tensor& x) const { return in_real_units ? x : symlog(x); }
  Tensor decode(const Tensor& x) const { return in_real_units ? x : symexp(x); }

  /// The mean of the bins under softmax(logits), encoded: [..., kBins] → [...].
  Tensor mean(const Tensor& logits) const;
  Tensor predict(const Tensor& logits) const { return decode(mean(logits)); }

  /// The cross-entropy of `logits`, [..., kBins], against each of `targets`, [..., M], which are
  /// encoded and take no gradient. A target weighs on its two nearest bins. Returns [..., M].
  Tensor loss(const Tensor& logits, const Tensor& targets) const;
};

}  // namespace reverie::nn

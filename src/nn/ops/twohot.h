#pragma once

#include "nn/tensor.h"

/// Two-hot encoding predicts a number of unknown scale as a distribution over bins. The bins are
/// evenly spaced in symlog space.
namespace reverie::nn {

constexpr int64_t kBins = 255;

inline Tensor symlog(const Tensor& x) { return x.sign() * x.abs().log1p(); }

/// Returns the inverse of symlog. This form has the correct gradient of 1 at x = 0, where
/// sign(x)·(e^|x| − 1) would give 0.
inline Tensor symexp(const Tensor& x) { return at::where(x < 0, -(-x).expm1(), x.expm1()); }

/// Predicts numbers from logits over the bins, and gives the loss that trains those logits.
struct Twohot {
  // Whether bins are averaged and interpolated in real units or in symlog space.
  bool in_real_units = false;

  /// `encode` converts from real units to the units of the bins, and `decode` converts back.
  Tensor encode(const Tensor& x) const { return in_real_units ? x : symlog(x); }
  Tensor decode(const Tensor& x) const { return in_real_units ? x : symexp(x); }

  /// Returns the encoded mean of the bins under softmax(logits): [..., kBins] → [...].
  Tensor mean(const Tensor& logits) const;
  Tensor predict(const Tensor& logits) const { return decode(mean(logits)); }

  /// Returns the cross-entropy, [..., M], of `logits`, [..., kBins], against each of `targets`,
  /// [..., M]. The targets must be encoded, and get no gradient. Each target's weight is split
  /// between its two nearest bins.
  Tensor loss(const Tensor& logits, const Tensor& targets) const;
};

}  // namespace reverie::nn

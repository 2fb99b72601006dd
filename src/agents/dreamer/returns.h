#pragma once

#include <cmath>

#include "nn/tensor.h"

namespace reverie::dreamer {

using nn::Tensor;

/// R_t = r_{t+1} + d_{t+1}·((1 − λ)·v_{t+1} + λ·R_{t+1}) for t < H, ending in R_H = v_H.
/// The arguments and the result are [H, N]; the arguments hold steps 1 to H.
Tensor lambda_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& values,
                      double lambda);

/// The same along replayed rows, from the `values` that dreams have found at their slots. No return
/// reaches past an episode's last slot. The arguments are [T, B], and the result is [T − 1, B].
Tensor replay_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& is_last,
                      const Tensor& values, double lambda);

/// A running measure of how widely returns spread, which advantages are divided by.
class ReturnScale {
 public:
  explicit ReturnScale(double decay, bool starts_at_zero = false)
      : decay_(decay), percentiles_(at::full({2}, starts_at_zero ? 0 : NAN, nn::floats())) {}

  /// Takes in the percentiles of all learners' `returns`, then gives their range. That is at least
  /// 1, so that large returns are scaled down but small ones are not blown up into noise.
  Tensor update(const Tensor& returns);

  /// The running 5th and 95th percentiles; NaN until they start.
  const Tensor& percentiles() const { return percentiles_; }

 private:
  double decay_;
  Tensor percentiles_;
};

}  // namespace reverie::dreamer

#pragma once

#include <cmath>

#include "nn/tensor.h"

namespace reverie::dreamer {

using nn::Tensor;

/// Returns the λ-returns for t < H, bootstrapped with R_H = v_H:
///
///     R_t = r_{t+1} + d_{t+1}·((1 − λ)·v_{t+1} + λ·R_{t+1})
///
/// The arguments hold steps 1 to H. The arguments and the result are [H, N].
Tensor lambda_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& values,
                      double lambda);

/// Returns the λ-returns along replayed sequences, bootstrapped from the `values` estimated at each
/// step. A return never extends past the last step of an episode. The arguments are [T, B], and the
/// result is [T − 1, B].
Tensor replay_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& is_last,
                      const Tensor& values, double lambda);

/// Tracks the spread of the returns, which the actor's loss divides the advantages by.
class ReturnScale {
 public:
  explicit ReturnScale(double decay, bool starts_at_zero = false)
      : decay_(decay), percentiles_(at::full({2}, starts_at_zero ? 0 : NAN, nn::floats())) {}

  /// Updates the running percentiles with all learners' `returns`, and returns the distance between
  /// the percentiles. The result is at least 1, so that large returns are scaled down but the noise
  /// in small returns is not amplified.
  Tensor update(const Tensor& returns);

  /// Returns the running 5th and 95th percentiles. Before the first update they are NaN, or 0 with
  /// `starts_at_zero`.
  const Tensor& percentiles() const { return percentiles_; }

 private:
  double decay_;
  Tensor percentiles_;
};

}  // namespace reverie::dreamer

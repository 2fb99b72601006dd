#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// Scales the loss so that small gradients do not underflow in float16. The factor halves at each
/// overflow, and doubles after 1,000 steps without one.
class LossScale {
 public:
  explicit LossScale(double largest) : largest_(largest) {}

  const Tensor& factor() const { return factor_; }

  /// Updates the factor after a step. `finite`, a bool scalar, is false after an overflow.
  void adapt(const Tensor& finite) const {
    finite_steps_.add_(1).mul_(finite);
    const Tensor grows = finite_steps_ >= kStepsToGrow;
    const Tensor next = at::where(finite, at::where(grows, factor_ * 2, factor_), factor_ / 2);
    factor_.copy_(next.clamp(1 / kFirst, largest_));
    finite_steps_.masked_fill_(grows, 0);
  }

  NamedTensors state(const std::string& prefix) const {
    return {{prefix + ".loss_scale", factor_}, {prefix + ".loss_scale_steps", finite_steps_}};
  }

 private:
  static constexpr double kFirst = 1e4;
  static constexpr int64_t kStepsToGrow = 1000;

  double largest_;
  Tensor factor_ = at::full({}, kFirst, floats());
  Tensor finite_steps_ = at::zeros({}, floats().dtype(at::kLong));
};

}  // namespace reverie::nn

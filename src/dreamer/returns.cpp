#include "dreamer/returns.h"

#include <algorithm>

#include "nn/device.h"

namespace reverie::dreamer {
namespace {

/// By linear interpolation. at::quantile would read its argument back to the host.
Tensor percentile(const Tensor& sorted, double share) {
  const int64_t last = sorted.size(0) - 1;
  const double position = share * static_cast<double>(last);
  const auto below = static_cast<int64_t>(position);
  return sorted[below].lerp(sorted[std::min(below + 1, last)],
                            position - static_cast<double>(below));
}

}  // namespace

Tensor lambda_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& values,
                      double lambda) {
  const std::vector<Tensor> now = (rewards + (1 - lambda) * discounts * values).unbind();
  const Tensor carried = lambda * discounts;
  std::vector<Tensor> returns(now.size());
  Tensor later = values[-1];
  for (int64_t t = std::ssize(now) - 1; t >= 0; --t) {
    later = returns[t] = now[t].addcmul(carried[t], later);
  }
  return at::stack(returns);
}

Tensor ReturnScale::update(const Tensor& returns) {
  const Tensor sorted = std::get<0>(nn::pool_over_learners(returns.detach()).sort());
  const Tensor current = at::stack({percentile(sorted, 0.05), percentile(sorted, 0.95)});
  const Tensor next = at::where(percentiles_.isnan(), current, current.lerp(percentiles_, decay_));
  percentiles_.copy_(at::where(next.isfinite(), next, percentiles_));
  return (percentiles_[1] - percentiles_[0]).clamp_min(1);
}

}  // namespace reverie::dreamer

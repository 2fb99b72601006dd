#include "agents/dreamer/returns.h"

#include <algorithm>

#include "nn/runtime/device.h"

namespace reverie::dreamer {
namespace {

/// Returns a percentile by linear interpolation. at::quantile is avoided because it reads its
/// argument back to the host.
Tensor percentile(const Tensor& sorted, double share) {
  const int64_t last = sorted.size(0) - 1;
  const double position = share * static_cast<double>(last);
  const auto below = static_cast<int64_t>(position);
  return sorted[below].lerp(sorted[std::min(below + 1, last)],
                            position - static_cast<double>(below));
}

/// Computes x_t = now_t + carried_t·x_{t+1} backwards in time. `later` is x after the last step.
Tensor accumulate_back(const Tensor& now, const Tensor& carried, Tensor later) {
  std::vector<Tensor> sums = now.unbind();
  for (int64_t t = std::ssize(sums) - 1; t >= 0; --t) {
    later = sums[t] = sums[t].addcmul(carried[t], later);
  }
  return at::stack(sums);
}

}  // namespace

Tensor lambda_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& values,
                      double lambda) {
  const Tensor now = rewards + (1 - lambda) * discounts * values;
  const Tensor carried = lambda * discounts;
  return accumulate_back(now, carried, values[-1]);
}

Tensor replay_returns(const Tensor& rewards, const Tensor& discounts, const Tensor& is_last,
                      const Tensor& values, double lambda) {
  const Tensor kappa = lambda * is_last.logical_not().to(rewards.scalar_type());
  const Tensor now = rewards + (1 - kappa) * discounts * values;
  return accumulate_back(now.slice(0, 1), (kappa * discounts).slice(0, 1), values[-1]);
}

Tensor ReturnScale::update(const Tensor& returns) {
  const Tensor sorted = std::get<0>(nn::pool_over_learners(returns.detach()).sort());
  const Tensor current = at::stack({percentile(sorted, 0.05), percentile(sorted, 0.95)});
  const Tensor next = at::where(percentiles_.isnan(), current, current.lerp(percentiles_, decay_));
  percentiles_.copy_(at::where(next.isfinite(), next, percentiles_));
  return (percentiles_[1] - percentiles_[0]).clamp_min(1);
}

}  // namespace reverie::dreamer

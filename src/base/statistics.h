#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace reverie {

/// A mean, with its 95% confidence interval if there were enough values for one.
struct Estimate {
  double mean = 0;
  std::optional<std::pair<double, double>> interval;
};

/// By Student's t. It needs a value.
Estimate estimate_mean(std::span<const double> values);
/// By Wilson's score, which holds for a share near 0 or 1 too.
Estimate estimate_share(double share, int64_t trials);

/// "-173 (95% interval -201 to -145)"
std::string describe(const Estimate& estimate);

}  // namespace reverie

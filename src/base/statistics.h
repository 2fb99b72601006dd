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

/// Estimates a mean, with a Student's t interval. `values` must not be empty.
Estimate estimate_mean(std::span<const double> values);
/// Estimates a proportion, with a Wilson score interval, which is valid near 0 and 1 too.
Estimate estimate_share(double share, int64_t trials);

/// Returns text such as "-173 (95% interval -201 to -145)".
std::string describe(const Estimate& estimate);

}  // namespace reverie

#include "base/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace reverie {
namespace {

constexpr double kNormalQuantile = 1.959964;  // At 97.5%.

/// Returns the 97.5% quantile of Student's t. Beyond the table, three terms of Fisher's expansion
/// are accurate to four digits.
double t_quantile(size_t degrees) {
  constexpr std::array kFirst = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706,
                                 2.4469,  2.3646, 2.3060, 2.2622, 2.2281};
  if (degrees <= kFirst.size()) return kFirst.at(degrees - 1);
  const double x = 1 / static_cast<double>(degrees);
  return kNormalQuantile + x * (2.372271 + x * (2.822499 + x * 2.555850));
}

}  // namespace

Estimate estimate_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return {.mean = mean};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double reach = t_quantile(values.size() - 1) * std::sqrt(squares / (count - 1) / count);
  return {.mean = mean, .interval = {{mean - reach, mean + reach}}};
}

Estimate estimate_share(double share, int64_t trials) {
  const double k = kNormalQuantile * kNormalQuantile / static_cast<double>(trials);
  const double middle = (share + k / 2) / (1 + k);
  const double reach = std::sqrt(k * share * (1 - share) + k * k / 4) / (1 + k);
  return {.mean = share,
          .interval = {{std::max(0.0, middle - reach), std::min(1.0, middle + reach)}}};
}

std::string describe(const Estimate& estimate) {
  const auto number = [](double x) {
    return std::abs(x) < 1e4 ? fmt::format("{:.4g}", x) : fmt::format("{:.0f}", x);
  };
  if (!estimate.interval) return number(estimate.mean);
  return fmt::format("{} (95% interval {} to {})", number(estimate.mean),
                     number(estimate.interval->first), number(estimate.interval->second));
}

}  // namespace reverie

#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace reverie {

/// A value that is interpolated linearly between points, by environment step. It stays constant
/// after the last point.
struct Schedule {
  struct Point {
    double step;
    double value;
  };
  std::vector<Point> points;  // Ascending from step 0.

  static Schedule constant(double value) { return {{{.step = 0, .value = value}}}; }

  double at(double step) const {
    const auto next = std::ranges::upper_bound(points, step, {}, &Point::step);
    const Point& last = *std::prev(next);
    if (next == points.end()) return last.value;
    return std::lerp(last.value, next->value, (step - last.step) / (next->step - last.step));
  }
};

}  // namespace reverie

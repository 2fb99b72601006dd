#include "report/page.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "config/schedule.h"

namespace reverie {
namespace {

constexpr size_t kMostPoints = 200;

/// Returns a run's curve for one metric, as a Schedule, which interpolates linearly.
Schedule curve_of(const RunRecord& run, const std::string& metric) {
  const std::string step = run.config.step_name();
  std::vector<Schedule::Point> all;
  for (const Scalars& row : run.metrics) {
    if (!row.contains(metric) || !row.contains(step) ||
        (!all.empty() && row.at(step) <= all.back().step))
      continue;
    all.push_back({.step = row.at(step), .value = row.at(metric)});
  }
  Schedule curve;
  const size_t count = std::min(all.size(), kMostPoints);
  for (size_t i = 0; i < count; ++i) {
    const auto part =
        std::span(all).first((i + 1) * all.size() / count).subspan(i * all.size() / count);
    Schedule::Point& mean = curve.points.emplace_back(part.back().step, 0.0);
    for (const Schedule::Point& point : part)
      mean.value += point.value / static_cast<double>(part.size());
  }
  return curve;
}

}  // namespace

Series curve_of(const RunGroup& runs, const std::string& metric) {
  std::vector<Schedule> curves;
  std::set<double> steps;
  for (const RunRecord& run : runs) {
    for (const Schedule::Point& point : curves.emplace_back(curve_of(run, metric)).points)
      steps.insert(point.step);
  }
  Series series;
  for (const double step : steps) {
    std::vector<double> values;
    for (const Schedule& curve : curves) {
      if (!curve.points.empty() && curve.points.front().step <= step &&
          step <= curve.points.back().step)
        values.push_back(curve.at(step));
    }
    series.x.push_back(step);
    series.y.push_back(std::reduce(values.begin(), values.end()) /
                       static_cast<double>(values.size()));
    if (runs.size() == 1) continue;
    series.low.push_back(std::ranges::min(values));
    series.high.push_back(std::ranges::max(values));
  }
  if (runs.size() > 1 || series.x.empty()) return series;
  const Schedule least = curve_of(runs[0], metric + "_min");
  const Schedule most = curve_of(runs[0], metric + "_max");
  if (least.points.size() != series.x.size() || most.points.size() != series.x.size())
    return series;
  for (size_t i = 0; i < series.x.size(); ++i) {
    series.low.push_back(least.points[i].value);
    series.high.push_back(most.points[i].value);
  }
  return series;
}

}  // namespace reverie

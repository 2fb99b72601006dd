#include "data/stats.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"

namespace reverie::data {
namespace {

constexpr int64_t kMostTracked = 1024;
constexpr double kSlack = 0.005;  // Tolerance for rounding, as a fraction of a space's width.

void add_all(Extents& extents, const Arrays& arrays, const GymSpace& layout,
             const EpisodeFragment& fragment, const std::string& column) {
  if (extents.empty()) extents = Extents(arrays.begin(), arrays.end());
  const bool alike = std::ranges::equal(extents, arrays, [](const auto& seen, const auto& next) {
    return seen.first == next.first && seen.second.shape == next.second.row_shape();
  });
  if (!alike) {
    Arrays earlier;
    for (const auto& [key, extent] : extents) earlier[key] = Array(DType::kBool, extent.shape);
    fragment.origin.blame(0, column,
                          fmt::format("ragged: it has shape {}, but earlier rows have {}",
                                      describe_shapes(arrays, 1), describe_shapes(earlier)));
  }
  for (auto& [key, extent] : extents) {
    extent.add(arrays.at(key), fragment.steps(), layout.contains(key) ? &layout.at(key) : nullptr);
  }
}

}  // namespace

Extent::Extent(const Array& rows)
    : dtype(rows.dtype()),
      shape(rows.row_shape()),
      first(to_doubles(slice_rows(rows, 0, 1))),
      least(std::ssize(first) > kMostTracked ? 1 : first.size(), HUGE_VAL),
      most(least.size(), -HUGE_VAL),
      sums(least.size()),
      squares(least.size()) {}

void Extent::add(const Array& rows, int64_t steps, const GymLeaf* space) {
  dtype = common_type(dtype, rows.dtype());
  count += steps * std::ssize(first);
  with_values(rows, [&](auto values) {
    const size_t width = first.size();
    for (size_t element = 0; element < width; ++element) {
      double low = space == nullptr ? -HUGE_VAL : space->least(element);
      double high = space == nullptr ? HUGE_VAL : space->most(element);
      const double middle = std::isfinite(high - low) ? (low + high) / 2 : 0;
      const double far = std::isfinite(high - low) ? kFarthestSample * (high - middle) : HUGE_VAL;
      const double slack = kSlack * (std::isfinite(high - low) ? high - low : 1);
      low -= slack;
      high += slack;
      const size_t tracked = element % least.size();
      for (int64_t row = 0; row < rows.rows(); ++row) {
        const auto value = static_cast<double>(values[row * width + element]);
        least[tracked] = std::min(least[tracked], value);
        most[tracked] = std::max(most[tracked], value);
        if (row == steps) break;
        sums[tracked] += value;
        squares[tracked] += value * value;
        outside_space += value < low || value > high ? 1 : 0;
        far_outside += std::abs(value) > kFarthestSample && std::abs(value - middle) > far ? 1 : 0;
        outside_unit += std::abs(value) > 1 + 2 * kSlack ? 1 : 0;
        if constexpr (std::is_floating_point_v<typename decltype(values)::value_type>) {
          whole = whole && value == std::round(value);
        }
      }
    }
  });
}

void DataStats::note(const Block& block) {
  spare_keys.insert(block.spare_keys.begin(), block.spare_keys.end());
  if (unused_columns.empty()) unused_columns = block.source.unused_columns;
  if (!block.source.env.empty()) envs.insert(block.source.env);
  if (!block.source.warning.empty()) warnings.insert(block.source.warning);
  units = std::max(units, block.source.units);
  declares_env = declares_env && block.declares_env;
}

void DataStats::add(const EpisodeFragment& fragment, const Source& source,
                    const GymSpaces& spaces) {
  if (formats.empty()) first_reward = fragment.rewards[0];
  add_all(observation, fragment.observation, spaces.observation, fragment,
          source.observation_column);
  add_all(action, fragment.action, spaces.action, fragment, source.action_column);
  if (!formats.empty() && has_rewards != source.has_rewards) {
    fragment.origin.blame(0, "rewards", "some files have it, and some do not");
  }
  formats.insert(source.format);
  has_rewards = source.has_rewards;
  total_reward += std::reduce(fragment.rewards.begin(), fragment.rewards.end());
}

}  // namespace reverie::data

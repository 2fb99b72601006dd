#include "data/raw_dataset.h"

#include <algorithm>
#include <cmath>

#include "data/codecs/numbers.h"
#include "spaces/fields.h"

namespace reverie::data {
namespace {

constexpr double kMostInferredClasses = 4096;
constexpr double kFewClasses = 16;

bool counts_from_zero(const Extent& seen) {
  return seen.whole && std::ranges::min(seen.least) >= 0 &&
         std::ranges::max(seen.most) < kMostInferredClasses;
}

GymLeaf classes_in(const Extent& seen) {
  GymLeaf leaf =
      GymLeaf::discrete(2, std::min<int64_t>(0, std::llround(std::ranges::min(seen.least))));
  leaf.shape = seen.shape;
  leaf.high = seen.most;
  for (double& last : leaf.high) last = std::max(last, leaf.low[0] + 1);
  return leaf;
}

GymLeaf infer_observation(const Extent& seen) {
  if (seen.shape.empty() && seen.dtype == DType::kInt64 && counts_from_zero(seen))
    return classes_in(seen);
  return GymLeaf::box(seen.dtype == DType::kBool ? DType::kInt64 : seen.dtype, seen.shape);
}

/// Infers the space of one part of the action. `action_bounds` makes the part continuous if it is
/// the only part, or if its values could be either discrete or continuous.
GymLeaf infer_action(const Extent& seen, const RawDataset& raw, const Config& config) {
  const bool is_bounded = config.action_bounds && raw.stats().action.size() == 1;
  if (reading_of_actions(seen, raw) == Actions::kClasses && !is_bounded) return classes_in(seen);
  return GymLeaf::box(is_floating(seen.dtype) ? seen.dtype : DType::kFloat64, seen.shape);
}

void bound(GymLeaf& action, const Extent& seen, bool normalized, const Config& config) {
  const GymLeaf declared = action;
  action.low.clear();
  action.high.clear();
  for (int64_t i = 0; i < element_count(action.shape); ++i) {
    std::pair range(seen.least[i % seen.least.size()], seen.most[i % seen.most.size()]);
    if (range.first == range.second) range = {range.first - 1, range.second + 1};
    range = config.action_bounds.value_or(normalized ? std::pair(-1.0, 1.0) : range);
    action.low.push_back(std::isfinite(declared.least(i)) ? declared.least(i) : range.first);
    action.high.push_back(std::isfinite(declared.most(i)) ? declared.most(i) : range.second);
  }
}

}  // namespace

/// Text files and spreadsheets do not distinguish 1 from 1.0, so values matter more than types.
Actions reading_of_actions(const Extent& seen, const RawDataset& raw) {
  const bool are_floats = is_floating(seen.dtype) && !seen.shape.empty();
  if (!seen.whole || (are_floats && raw.normalized())) return Actions::kAmounts;
  if (std::ranges::min(seen.least) > -kFewClasses && std::ranges::max(seen.most) < kFewClasses)
    return Actions::kClasses;
  if (are_floats) return Actions::kAmounts;
  return counts_from_zero(seen) ? Actions::kClasses : Actions::kEither;
}

bool has_continuous_actions(const RawDataset& raw, const Config& config) {
  GymSpace action = raw.declared().action;
  for (const auto& [key, seen] : raw.stats().action)
    action.try_emplace(key, infer_action(seen, raw, config));
  return std::ranges::any_of(
      action, [](const auto& entry) { return entry.second.kind == GymLeaf::Kind::kBox; });
}

GymSpaces layouts_of(const RawDataset& raw, const Config& config) {
  const DataStats& stats = raw.stats();
  GymSpaces layouts = raw.declared();
  if (config.action_bounds && !layouts.action.empty())
    layouts.action = bounded(layouts.action, config.action_bounds);
  for (const auto& [key, seen] : stats.observation)
    layouts.observation.try_emplace(key, infer_observation(seen));
  for (const auto& [key, seen] : stats.action) {
    GymLeaf& leaf = layouts.action.try_emplace(key, infer_action(seen, raw, config)).first->second;
    if (leaf.kind == GymLeaf::Kind::kBox) bound(leaf, seen, raw.normalized(), config);
  }
  if (raw.env()) return without_ignored(layouts);
  for (const std::string& key : stats.spare_keys)  // So that `obs_keys` may name them.
    layouts.observation.try_emplace(key, GymLeaf::box(DType::kBool, {0}));
  choose_readings(layouts.observation, config.obs_keys, config.least_image_values);
  return without_ignored(layouts);
}

}  // namespace reverie::data

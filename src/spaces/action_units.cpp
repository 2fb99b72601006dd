#include "spaces/action_units.h"

#include <algorithm>
#include <cmath>

namespace reverie {
namespace {

/// Returns a uniformly random choice among those that `legal` allows, or among all if it allows
/// none.
int64_t random_choice(int64_t classes, std::span<const std::byte> legal, Rng& rng) {
  const bool masked =
      std::ranges::any_of(legal, [](std::byte flag) { return flag != std::byte{0}; });
  for (;;) {
    const int64_t choice = rng.below(classes);
    if (!masked || legal[choice] != std::byte{0}) return choice;
  }
}

/// Replaces each continuous value by `convert(value, low, high)`.
Arrays converted(Arrays action, const Space& space, float (*convert)(float, float, float)) {
  for (const auto& [key, field] : space) {
    if (field.is_discrete()) continue;
    const auto values = action.at(key).values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t at = i % field.low.size();
      values[i] = convert(values[i], field.low[at], field.high[at]);
    }
  }
  return action;
}

}  // namespace

Arrays ActionUnits::to_env(Arrays action) const {
  if (!normalized) return action;
  return converted(std::move(action), space, [](float value, float low, float high) {
    return std::lerp(low, high, (std::clamp(value, -1.0F, 1.0F) + 1) / 2);
  });
}

Arrays ActionUnits::to_agent(Arrays action) const {
  if (!normalized) return action;
  return converted(std::move(action), space, [](float value, float low, float high) {
    return high == low ? 0 : 2 * (value - low) / (high - low) - 1;
  });
}

Arrays ActionUnits::random(const Arrays& observations, Rng& rng) const {
  const int64_t rows = observations.begin()->second.shape()[0];
  const auto mask = std::ranges::find(observations, DType::kBool,
                                      [](auto& entry) { return entry.second.dtype(); });
  Arrays actions = allocate(space, rows);
  int64_t first_choice = 0;
  for (const auto& [key, field] : space) {
    if (field.is_discrete()) {
      for (int64_t row = 0; row < rows; ++row) {
        std::span<const std::byte> legal;
        if (mask != observations.end()) {
          legal = mask->second.row(row).subspan(first_choice, field.classes);
        }
        actions.at(key).values<int64_t>()[row] = random_choice(field.classes, legal, rng);
      }
      first_choice += field.classes;
      continue;
    }
    const auto values = actions.at(key).values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t at = i % field.low.size();
      values[i] = static_cast<float>(normalized ? rng.uniform(-1, 1)
                                                : rng.uniform(field.low[at], field.high[at]));
    }
  }
  return actions;
}

}  // namespace reverie

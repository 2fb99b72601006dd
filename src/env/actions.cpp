#include "env/actions.h"

#include <algorithm>
#include <cmath>

namespace reverie {

Arrays ActionUnits::to_env(Arrays action) const {
  if (!normalized) return action;
  for (const auto& [key, field] : space) {
    if (field.is_discrete()) continue;
    const auto values = action.at(key).values<float>();
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] =
          std::lerp(field.low[i], field.high[i], (std::clamp(values[i], -1.0F, 1.0F) + 1) / 2);
    }
  }
  return action;
}

Arrays ActionUnits::random(int64_t rows, Rng& rng) const {
  Arrays actions = allocate(space, rows);
  for (const auto& [key, field] : space) {
    if (field.is_discrete()) {
      for (int64_t& value : actions.at(key).values<int64_t>()) value = rng.below(field.classes);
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

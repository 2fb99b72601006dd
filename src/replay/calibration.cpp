#include "replay/calibration.h"

#include <algorithm>

#include "base/rows.h"

namespace reverie {

CalibrationBatch draw_calibration(const Space& observation, int64_t stored, int64_t most,
                                  const std::function<Batch(const Shape& steps)>& gather) {
  constexpr int64_t kAtOnce = 16;
  const int64_t count = std::min(most, stored);
  std::vector<Arrays> observations;
  std::vector<Arrays> actions;
  std::vector<Array> returns;
  std::vector<Array> discounts;
  for (int64_t first = 0; first == 0 || first < count; first += kAtOnce) {
    Shape steps(std::min(kAtOnce, count - first));
    for (int64_t i = first; int64_t& step : steps) step = i++ * stored / count;
    Batch some = gather(steps);
    for (auto& [key, values] : some.observation) {
      if (!observation.at(key).is_image()) continue;
      values = Array::floats(with_values(values, [](auto pixels) {
        return pixels.empty() ? std::vector<double>()
                              : std::vector{static_cast<double>(std::ranges::max(pixels))};
      }));
    }
    observations.push_back(std::move(some.observation));
    actions.push_back(std::move(some.action));
    returns.push_back(std::move(some.returns));
    discounts.push_back(std::move(some.final_discount));
  }
  return {.observation = join_rows(observations),
          .action = join_rows(actions),
          .returns = join_rows(returns),
          .final_discount = join_rows(discounts)};
}

}  // namespace reverie

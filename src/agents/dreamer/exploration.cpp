#include "agents/dreamer/exploration.h"

#include <array>

#include "base/random.h"

namespace reverie::dreamer {
namespace {

struct Level {
  float temperature;
  bool persists;
};

constexpr std::array<Level, 4> kLevels = {{{.temperature = 0.5F, .persists = false},
                                           {.temperature = 0.9F, .persists = false},
                                           {.temperature = 1.6F, .persists = true},
                                           {.temperature = 2.9F, .persists = true}}};
constexpr int64_t kStepsAtALevel = 512;

}  // namespace

Exploration varied_exploration(const nn::ActionLayout& layout, uint64_t seed, int64_t step,
                               Slice rows) {
  const int64_t fields = std::ssize(layout.classes());
  const int64_t width = fields + layout.values();
  const Array pink = pink_noise(derive(seed, 0), step, rows.count, width);
  Array noise = normal_noise(derive(derive(seed, 1), step), 1, rows.count, width);
  Array temperature(DType::kFloat32, {rows.count, 1});
  for (int64_t row = 0; row < rows.count; ++row) {
    const Level& level = kLevels.at((rows.first + row + step / kStepsAtALevel) % kLevels.size());
    temperature.values<float>()[row] = level.temperature;
    const std::span<float> own = noise.values<float>().subspan(row * width, width);
    if (level.persists)
      std::ranges::copy(pink.values<float>().subspan(row * width, width), own.begin());
    for (float& value : own.first(fields)) value = normal_to_uniform(value);
  }
  return {.noise = nn::to_tensor(noise)[0], .temperature = nn::to_tensor(temperature)};
}

}  // namespace reverie::dreamer

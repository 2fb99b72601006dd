#include "config/algorithms.h"

#include <algorithm>

#include "config/config.h"

namespace reverie {
namespace {

BatchSpec dreamer_batch(const Config& config) {
  return {.rows = config.batch_size, .steps = config.batch_length, .draw = Draw::kSequences};
}

template <Returns kReturns>
BatchSpec cloning_batch(const Config& config) {
  const CloningConfig& cloning = config.cloning;
  const int64_t steps = cloning.has_memory() ? cloning.window : 1;
  return {.rows = std::max<int64_t>(1, cloning.batch_size / steps) * config.learners(),
          .steps = steps,
          .draw = cloning.has_memory() ? Draw::kLanes : Draw::kSteps,
          .chunk = cloning.chunk.value_or(1),
          .returns = kReturns};
}

void dreamer_defaults(const Config& kind, Config& config) {
  if (kind.recipe != 2025) return;
  config.recipe = 2025;
  config.model_size = "200m";
  config.gamma = 1 - 1.0 / 333;
  config.replay_value_scale = 0.3;
  config.world_model = config.actor = config.critic =
      config.curiosity = {.learning_rate = Schedule::constant(4e-5)};
  config.adaptive_clip = 0.3;
  config.warmup_updates = 1000;
  config.replay_capacity = 5'000'000;
  config.evaluation_explore = true;
}

void cloning_defaults(const Config& /*kind*/, Config& config) {
  config.gamma = 0.99;
  config.standardize_obs = true;
  config.evaluation_explore = std::nullopt;
}

}  // namespace

std::vector<Algorithm>& algorithms() {
  using namespace trait;
  // clang-format off
  static std::vector<Algorithm> rows = {
    {.name = "dreamer", .settings = kDreamer | kDiscount, .plays_env = true, .needs_rewards = true,
     .has_world_model = true, .batch = dreamer_batch, .set_defaults = dreamer_defaults},
    {.name = "bc", .settings = kCloning,
     .batch = cloning_batch<Returns::kNone>, .set_defaults = cloning_defaults},
    {.name = "marwil", .settings = kCloning | kWeighted | kMarwil | kDiscount, .needs_rewards = true,
     .batch = cloning_batch<Returns::kOfEpisode>, .set_defaults = cloning_defaults},
    {.name = "iql", .settings = kCloning | kWeighted | kIql | kDiscount, .needs_rewards = true,
     .batch = cloning_batch<Returns::kOfChunk>, .set_defaults = cloning_defaults},
  };
  // clang-format on
  return rows;
}

std::vector<std::string> algorithm_names() {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) names.push_back(algorithm.name);
  return names;
}

}  // namespace reverie

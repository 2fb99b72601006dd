#include "api/check_env.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "train/collector.h"

namespace reverie {
namespace {

constexpr int64_t kUsualSteps = 10'000;
constexpr double kUsualSeconds = 5;
constexpr int64_t kLongEpisode = 20;

std::pair<double, double> range_of(const Array& array) {
  return with_values(array, [](auto values) {
    const auto [least, most] = std::ranges::minmax(values);
    return std::pair<double, double>(least, most);
  });
}

}  // namespace

EnvCheck check_env(Config config, std::optional<int64_t> steps) {
  config.smoothing_episodes = 10'000;
  const auto envs = open_envs(config, {.size = config.num_envs, .workers = config.num_env_runners});
  Collector collector(config, *envs, Replay(envs->description().spaces, envs->size(), 1000));
  EnvCheck check{.env = envs->description()};
  const auto widen = [&](const std::string& key, std::pair<double, double> seen) {
    auto& [least, most] = check.ranges.emplace(key, seen).first->second;
    least = std::min(least, seen.first);
    most = std::max(most, seen.second);
  };

  Stopwatch clock;
  int64_t untimed = 0;
  int64_t early_rewards = 0;
  int64_t final_rewards = 0;
  do {
    collector.step_at_random();
    const Steps& latest = collector.latest_steps();
    for (const auto& [key, array] : latest.observation) widen(key, range_of(array));
    for (const Outcome& outcome : latest.outcomes) {
      if (outcome.first) continue;
      widen("(reward)", {outcome.reward, outcome.reward});
      if (outcome.reward != 0) ++(outcome.ends_episode() ? final_rewards : early_rewards);
    }
    if (untimed == 0) {  // The first reset may load a simulator.
      untimed = collector.env_steps();
      clock = {};
    }
  } while (collector.env_steps() < steps.value_or(kUsualSteps) &&
           (steps || clock.seconds() < kUsualSeconds));

  check.steps = collector.env_steps();
  check.steps_per_second = static_cast<double>(check.steps - untimed) / clock.seconds();
  check.episodes = collector.episodes();
  check.rewards_only_at_ends = early_rewards == 0 && final_rewards == check.episodes &&
                               check.steps > kLongEpisode * check.episodes && check.episodes > 0;
  check.scores = collector.scores();
  return check;
}

}  // namespace reverie

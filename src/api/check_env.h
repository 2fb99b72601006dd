#pragma once

#include "env/pool.h"

namespace reverie {

struct EnvCheck {
  EnvDescription env;
  std::map<std::string, std::pair<double, double>> ranges;  // Of each field, and of the reward.
  Scalars scores;                                           // Means over the episodes.
  int64_t steps = 0;
  int64_t episodes = 0;
  double steps_per_second = 0;
  bool rewards_only_at_ends = false;  // Episodes are long, and each has one reward, at its end.
};

/// Takes random actions as training's prefill does, for `steps` steps or else for a few seconds.
EnvCheck check_env(Config config, std::optional<int64_t> steps);

}  // namespace reverie

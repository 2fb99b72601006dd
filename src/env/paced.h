#pragma once

#include "env/pool.h"

namespace reverie {

/// Sends actions to `envs` on the ticks of a clock, `rate` a second, and says how each was timed.
/// With an infinite rate the environment keeps time, and an action goes as soon as it is ready.
std::unique_ptr<EnvPool> paced(std::unique_ptr<EnvPool> envs, double rate);

}  // namespace reverie

#pragma once

#include "env/pool.h"

namespace reverie {

/// Wraps `envs` so that actions are sent `rate` times a second, and reports each action's timing.
/// With an infinite rate the environment sets the pace, and an action is sent as soon as it is
/// ready.
std::unique_ptr<EnvPool> paced(std::unique_ptr<EnvPool> envs, double rate);

}  // namespace reverie

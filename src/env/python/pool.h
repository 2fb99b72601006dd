#pragma once

#include "env/pool.h"
#include "env/python/channel.h"

namespace reverie {

/// Spreads Gymnasium environments over worker processes, and restarts those that crash or hang.
std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options);

/// One that Python code in this process plays. `connect` is called once for each pool.
std::shared_ptr<const GivenEnv> given_gymnasium(Connect connect);

}  // namespace reverie

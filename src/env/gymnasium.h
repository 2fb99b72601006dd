#pragma once

#include "env/pool.h"

namespace reverie {

/// Spreads Gymnasium environments over worker processes, and restarts those that crash or hang.
std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options);

}  // namespace reverie

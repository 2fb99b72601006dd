#pragma once

#include <functional>

#include "core/agent.h"
#include "core/config.h"

namespace reverie {

struct Evaluation {
  std::vector<double> returns;

  double mean() const;
  double deviation() const;
};

/// Plays whole episodes of the config's environment with the agent's most likely actions. It
/// changes nothing in the agent. If `cancelled` turns true, the result has no returns.
Evaluation evaluate(
    const Agent& agent, const Config& config, int64_t episodes, uint64_t seed,
    const std::function<bool()>& cancelled = [] { return false; });

}  // namespace reverie

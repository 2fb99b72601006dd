#pragma once

#include "agents/agent.h"
#include "config/config.h"

namespace reverie::dreamer {

UpdateCost estimate_update(const Spaces& spaces, const Config& config);

}  // namespace reverie::dreamer

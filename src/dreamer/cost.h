#pragma once

#include "core/agent.h"
#include "core/config.h"

namespace reverie::dreamer {

UpdateCost estimate_update(const Spaces& spaces, const Config& config);

}  // namespace reverie::dreamer

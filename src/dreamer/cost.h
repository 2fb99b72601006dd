#pragma once

#include "core/config.h"
#include "core/space.h"

namespace reverie::dreamer {

/// Estimates for one update, from the sizes alone.
struct UpdateCost {
  double operations;  // Floating-point operations in products and convolutions.
  double bytes;       // Activations at their peak.
};

UpdateCost estimate_update(const Spaces& spaces, const Config& config);

/// Whether an update is worth capturing on a CPU, which holds its memory a second time.
bool is_small(const Spaces& spaces, const Config& config);

}  // namespace reverie::dreamer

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

/// The memory that a capture of the update holds on a CPU, if the model is small enough to gain.
std::optional<double> capture_bytes(const Spaces& spaces, const Config& config);

}  // namespace reverie::dreamer

#pragma once

#include "agents/agent.h"
#include "agents/dreamer/preprocessor.h"

namespace reverie::dreamer {

/// A dream with burn-in, to be looked at: see Agent::dream. The outputs have RLlib's names.
Arrays dream_with_burn_in(const Networks& networks, const Preprocessor& preprocessor,
                          const Batch& batch, const DreamOptions& options);

/// See Agent::reconstruct.
Arrays reconstruction(const Networks& networks, const Preprocessor& preprocessor,
                      const Batch& batch);

}  // namespace reverie::dreamer

#pragma once

#include "agents/agent.h"
#include "agents/dreamer/preprocessor.h"

namespace reverie::dreamer {

/// Implements `Agent::dream`, whose output is for inspection and not for training. The outputs have
/// RLlib's names.
Arrays dream_with_burn_in(const Networks& networks, const Preprocessor& preprocessor,
                          const Batch& batch, const DreamOptions& options);

/// Implements `Agent::reconstruct`.
Arrays reconstruction(const Networks& networks, const Preprocessor& preprocessor,
                      const Batch& batch);

}  // namespace reverie::dreamer

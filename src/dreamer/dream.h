#pragma once

#include "dreamer/translator.h"

namespace reverie::dreamer {

/// A dream with burn-in, to be looked at: see Agent::dream. The outputs have RLlib's names.
Arrays dream_with_burn_in(const Networks& networks, const Translator& translator,
                          const Batch& batch, const DreamOptions& options);

/// See Agent::reconstruct.
Arrays reconstruction(const Networks& networks, const Translator& translator, const Batch& batch);

}  // namespace reverie::dreamer

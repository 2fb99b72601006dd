#pragma once

#include "agents/dreamer/state.h"
#include "nn/action_layout.h"

namespace reverie::dreamer {

/// The noise and the temperature for one step of exploration. See `Actor::sample`.
struct Exploration {
  Tensor noise;        // [rows, ...]
  Tensor temperature;  // [rows, 1]. Undefined means a temperature of 1.
};

/// Returns the exploration noise for an off-policy agent. No single amount of noise suits every
/// task, so each environment copy cycles through four temperatures. At the two highest, the noise
/// is correlated over tens of steps (pink noise). Such noise explores further than independent
/// noise, which cancels itself out. `rows` are the environment copies, counted over all learners.
Exploration varied_exploration(const nn::ActionLayout& layout, uint64_t seed, int64_t step,
                               Slice rows);

}  // namespace reverie::dreamer

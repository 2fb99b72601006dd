#pragma once

#include "agents/dreamer/state.h"
#include "nn/action_layout.h"

namespace reverie::dreamer {

/// How an actor strays from its likeliest action in one step. See `Actor::sample`.
struct Exploration {
  Tensor noise;        // [rows, ...]
  Tensor temperature;  // [rows, 1]; undefined for 1.
};

/// For an agent that can learn from any behaviour. No one amount of noise suits every task, so
/// each row goes round four, from careful to wild. The two wilder ones persist for tens of steps,
/// which gets further than noise that cancels itself. `rows` are counted over all learners.
Exploration varied_exploration(const nn::ActionLayout& layout, uint64_t seed, int64_t step,
                               Slice rows);

}  // namespace reverie::dreamer

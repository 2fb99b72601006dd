#pragma once

#include "replay/replay.h"
#include "train/loaded_agent.h"

/// A trained run's experience, as callers get it and give it back.
namespace reverie {

/// The run's data if it learned from that alone, or else its replay. Nothing if that replay is
/// empty, or no longer whole.
std::optional<Replay> stored_experience(const Checkpoint& checkpoint);

/// Rows as Dreamer draws them. Each array is [steps, rows, ...]; the names are "observation",
/// "action" (both with "/KEY" for each of several parts), "reward", "is_first" and "is_terminal".
Arrays sample(const Replay& replay, const Spaces& spaces, int64_t steps, int64_t rows,
              uint64_t seed);

/// From arrays as `sample` gives them. Only the observation and the action are needed. Throws
/// InputError if they do not fit the spaces.
Batch batch_of(const Arrays& arrays, const Spaces& spaces);

}  // namespace reverie

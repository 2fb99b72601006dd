#pragma once

#include "replay/replay.h"
#include "train/loaded_agent.h"

/// Converts between a run's stored experience and the named arrays that callers use.
namespace reverie {

/// Returns the run's replay buffer, or its data if it was trained on data alone. Returns nothing if
/// the replay buffer is empty or incomplete.
std::optional<Replay> stored_experience(const Checkpoint& checkpoint);

/// Samples `rows` sequences as Dreamer's training does. Each array is [steps, rows, ...]. The names
/// are "observation", "action", "reward", "is_first" and "is_terminal". For a space with several
/// parts, "/KEY" follows "observation" or "action".
Arrays sample(const Replay& replay, const Spaces& spaces, int64_t steps, int64_t rows,
              uint64_t seed);

/// Builds a batch from arrays in the form that `sample` returns. Only the observation and the
/// action are required. Throws InputError if the arrays do not fit the spaces.
Batch batch_of(const Arrays& arrays, const Spaces& spaces);

}  // namespace reverie

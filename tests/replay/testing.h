#pragma once

#include "base/rows.h"
#include "replay/replay.h"

/// Fills a replay one stream at a time.
namespace reverie {

inline void start_episode(Replay& replay, int64_t stream, const Arrays& observation) {
  Steps steps(replay.spaces().observation, {stream});
  steps.put(0, {.observation = observation}, /*first=*/true);
  replay.add(steps);
}

inline void append_step(Replay& replay, int64_t stream, const Arrays& action, const Step& step) {
  Steps steps(replay.spaces().observation, {stream});
  steps.put(0, step);
  replay.add(steps, take_rows(as_one_row(action), Shape(stream + 1, 0)));
}

}  // namespace reverie

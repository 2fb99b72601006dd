#pragma once

#include <functional>

#include "replay/replay.h"
#include "spaces/goals.h"

namespace reverie {

/// The rewards [N] for having achieved [N, G] with those desired. Nothing if it cannot say now.
using GoalRewards =
    std::function<std::optional<Array>(const Array& achieved, const Array& desired)>;

/// Hindsight experience replay (Andrychowicz et al., 2017). As `Replay::sample`, but that `share`
/// of the episodes' pieces desire a goal that their episode went on to achieve, and are rewarded
/// accordingly. A piece is left alone if `rewards` does not explain the rewards that it has,
/// or if its new ones are not finite.
Batch sample_with_hindsight(const Replay& replay, int64_t steps, int64_t rows, double share,
                            const GoalRewards& rewards, Rng& rng);

}  // namespace reverie

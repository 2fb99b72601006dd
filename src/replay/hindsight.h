#pragma once

#include <functional>

#include "replay/replay.h"
#include "spaces/goals.h"

namespace reverie {

/// Computes the rewards [N] for achieved goals [N, G] and desired goals [N, G]. Returns nullopt if
/// the rewards cannot be computed at the moment.
using GoalRewards =
    std::function<std::optional<Array>(const Array& achieved, const Array& desired)>;

/// Samples like `Replay::sample`, with hindsight experience replay (Andrychowicz et al., 2017). In
/// a fraction `share` of the episode pieces, the desired goal is replaced by a goal that the
/// episode later achieved, and the rewards are recomputed. A piece is left unchanged if `rewards`
/// does not reproduce its stored rewards, or if its new rewards are not finite.
Batch sample_with_hindsight(const Replay& replay, int64_t steps, int64_t rows, double share,
                            const GoalRewards& rewards, Rng& rng);

}  // namespace reverie

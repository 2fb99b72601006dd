#pragma once

#include "deploy/blueprint.h"
#include "deploy/graph.h"

namespace reverie::deploy {

/// The name among a blueprint's weights of the state that an episode starts in.
inline const std::string kStartState = "start_state";

/// One step of the policy. Its inputs are each leaf of the observation that is not ignored, then
/// "state" and "is_first"; its outputs are each leaf of the action, then "next_state". Throws
/// InputError if the blueprint's parts do not fit each other.
Graph acting_graph(const Blueprint& blueprint);

/// Replaces a checkpoint's weights by those that acting needs, in any mode.
void keep_acting_weights(Blueprint& blueprint);

}  // namespace reverie::deploy

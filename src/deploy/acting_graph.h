#pragma once

#include "deploy/graph.h"
#include "deploy/policy_file.h"

namespace reverie::deploy {

/// The name among a spec's weights of the state that an episode starts in.
inline const std::string kStartState = "start_state";

/// One step of the policy. Its inputs are each leaf of the observation that is not ignored, then
/// "state" and "is_first"; its outputs are each leaf of the action, then "next_state". Throws
/// InputError if the spec's parts do not fit each other.
Graph acting_graph(const PolicySpec& spec, bool with_probabilities = false);

/// Replaces a checkpoint's weights by those that acting needs, in any mode.
void keep_acting_weights(PolicySpec& spec);

}  // namespace reverie::deploy

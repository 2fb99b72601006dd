#pragma once

#include "deploy/graph.h"
#include "deploy/policy_file.h"

namespace reverie::deploy {

/// The key, in a spec's weights, of an episode's initial state.
inline const std::string kStartState = "start_state";

/// Returns the graph of one policy step. Its inputs are each observation leaf that is not ignored,
/// then "state" and "is_first". Its outputs are each action leaf, then "next_state". Throws
/// InputError if the spec is inconsistent.
Graph acting_graph(const PolicySpec& spec, bool with_probabilities = false);

/// Reduces a checkpoint's weights to those that acting needs in any mode, and adds the initial
/// state.
void keep_acting_weights(PolicySpec& spec);

}  // namespace reverie::deploy

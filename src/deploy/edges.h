#pragma once

#include "deploy/layers.h"
#include "deploy/policy_file.h"

/// The inputs and outputs of a policy's graph, which convert between the environment's values and
/// the networks'.
namespace reverie::deploy {

/// Like nn::Observations, but the vector is not yet concatenated or scaled.
struct Seen {
  std::vector<Value> vector;
  std::vector<Value> images;
  std::optional<Value> mask;
};

/// Adds an input for each leaf of the observation.
Seen read_observation(Graph& graph, const PolicySpec& spec, Layers& layers);

/// Adds an output for each leaf of the action. `action` has the layout of nn::ActionLayout.
void write_action(Graph& graph, const PolicySpec& spec, Value action);

Value symlog(Value x);

}  // namespace reverie::deploy

#pragma once

#include "deploy/layers.h"
#include "deploy/policy_file.h"

/// The edges of a policy's graph: between an environment's values and the networks'.
namespace reverie::deploy {

/// As nn::Observations, but the vector is still in its parts, and is not scaled yet.
struct Seen {
  std::vector<Value> vector;
  std::vector<Value> images;
  std::optional<Value> mask;
};

/// Adds an input for each leaf of the observation.
Seen read_observation(Graph& graph, const PolicySpec& spec, Layers& layers);

/// Adds an output for each leaf of the action. `action` is as nn::ActionLayout has it.
void write_action(Graph& graph, const PolicySpec& spec, Value action);

Value symlog(Value x);

}  // namespace reverie::deploy

#pragma once

#include <memory>

#include "core/agent.h"
#include "core/config.h"

namespace reverie::dreamer {

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config);

/// Trainable values, so without the slow critic.
struct ParameterCounts {
  int64_t world_model;
  int64_t actor;
  int64_t critic;

  int64_t total() const { return world_model + actor + critic; }
};

/// Counts the tensors of the networks, without allocating them.
ParameterCounts count_parameters(const Spaces& spaces, const Config& config);

}  // namespace reverie::dreamer

#pragma once

#include <memory>

#include "agents/agent.h"
#include "config/config.h"
#include "nn/runtime/compute.h"

namespace reverie::dreamer {

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device = nn::cpu_device());

/// Counts the tensors of the networks, without allocating them.
ParameterCounts count_parameters(const Spaces& spaces, const Config& config);
UpdateCost estimate_update(const Spaces& spaces, const Config& config);

std::string describe_model(const Config& config);

}  // namespace reverie::dreamer

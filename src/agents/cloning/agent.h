#pragma once

#include "agents/agent.h"
#include "config/config.h"
#include "nn/runtime/compute.h"

/// Behaviour cloning, MARWIL and IQL.
namespace reverie::cloning {

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device = nn::cpu_device());

/// Counts the networks that predict values as the critic, and all the others as the actor.
ParameterCounts count_parameters(const Spaces& spaces, const Config& config);

UpdateCost estimate_update(const Spaces& spaces, const Config& config);
std::string describe_model(const Config& config);

}  // namespace reverie::cloning

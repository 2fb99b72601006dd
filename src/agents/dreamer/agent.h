#pragma once

#include <memory>

#include "agents/agent.h"
#include "config/config.h"
#include "nn/runtime/compute.h"

/// DreamerV3 (Hafner et al., 2023). A world model learns from replayed experience, and an actor and
/// a critic learn from rollouts that the world model imagines.
///
/// Start reading at `Learner::update` in learner.cpp. It uses:
/// - world_model.h and rssm.h: the world model, its losses and its recurrent dynamics.
/// - imagination.h and returns.h: imagined rollouts, and the losses of the actor and the critic.
/// - without_dreams.cpp: the actor and the critic without imagination (horizon_H=0).
/// - curiosity.h and behavior.h: intrinsic rewards, and learning from recorded data.
///
/// Shapes use these letters:
/// - T, B: the steps in a sequence, and the sequences in a batch. [T·B] is time-major.
/// - N: any number of states. An update starts N = T·B imagined rollouts of H steps.
/// - D: the width of the recurrent state h.
/// - K, C: the latent z is K categoricals of C classes each.
/// - E, A: the widths of an observation's embedding and of an action (see `nn::ActionLayout`).
namespace reverie::dreamer {

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device = nn::cpu_device());

/// Counts the networks' parameters without allocating them.
ParameterCounts count_parameters(const Spaces& spaces, const Config& config);
UpdateCost estimate_update(const Spaces& spaces, const Config& config);

std::string describe_model(const Config& config);

}  // namespace reverie::dreamer

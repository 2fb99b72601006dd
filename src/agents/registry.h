#pragma once

#include "agents/agent.h"
#include "config/config.h"
#include "nn/runtime/compute.h"

namespace reverie {

/// The part of an algorithm that needs libtorch. The rest is its row in `algorithms()`.
struct AgentKind {
  std::string algorithm;
  std::unique_ptr<Agent> (*make)(const Spaces&, const Config&, std::shared_ptr<const nn::Device>);
  /// These two allocate no weights.
  ParameterCounts (*count_parameters)(const Spaces&, const Config&);
  UpdateCost (*estimate_update)(const Spaces&, const Config&);
  /// Its shape, in a line.
  std::string (*describe)(const Config&);
};

const AgentKind& agent_kind(const Config& config);

/// Beside the built-in ones, and before any config is read.
void add_algorithm(const Algorithm& algorithm, const AgentKind& kind);

}  // namespace reverie

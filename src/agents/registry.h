#pragma once

#include "agents/agent.h"
#include "config/config.h"
#include "nn/runtime/compute.h"

namespace reverie {

/// The functions of an algorithm that need libtorch. The rest of the algorithm is described by its
/// row in `algorithms()`.
struct AgentKind {
  std::string algorithm;
  std::unique_ptr<Agent> (*make)(const Spaces&, const Config&, std::shared_ptr<const nn::Device>);
  /// `count_parameters` and `estimate_update` allocate no weights.
  ParameterCounts (*count_parameters)(const Spaces&, const Config&);
  UpdateCost (*estimate_update)(const Spaces&, const Config&);
  /// Returns a one-line description of the model.
  std::string (*describe)(const Config&);
};

const AgentKind& agent_kind(const Config& config);

/// Registers an algorithm in addition to the built-in ones. Call this before reading any config.
void add_algorithm(const Algorithm& algorithm, const AgentKind& kind);

}  // namespace reverie

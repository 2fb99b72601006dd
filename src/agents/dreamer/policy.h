#pragma once

#include "agents/agent.h"
#include "agents/dreamer/exploration.h"
#include "agents/dreamer/preprocessor.h"
#include "nn/runtime/backend.h"

namespace reverie::dreamer {

/// Everything that one step of acting takes from the host.
struct PolicyInputs {
  nn::NamedTensors observation;
  Tensor first;             // [1, rows]
  Tensor latent_noise;      // [1, rows, K]; undefined if the policy is deterministic.
  Exploration exploration;  // Undefined unless the policy explores.

  void parts(auto&& part) {
    for (auto& [key, values] : observation) part("observation." + key, values);
    part("first", first);
    part("latent_noise", latent_noise);
    part("action_noise", exploration.noise);
    part("temperature", exploration.temperature);
  }
};

/// The state and the action that a policy carries from step to step. They are overwritten in place,
/// because the captured graph holds their addresses. After a policy is destroyed, another policy
/// with the same options can reuse its memory.
struct PolicyMemory {
  PolicyMemory(const Networks& networks, const nn::Backend& backend, int64_t rows);

  State state;
  Tensor action;
  nn::Graph<PolicyInputs> graph;
};

/// Acts by updating each environment copy's state with the posterior, then running the actor.
class DreamerPolicy final : public BatchPolicy {
 public:
  DreamerPolicy(Networks networks, Preprocessor preprocessor, nn::Backend backend,
                const PolicyOptions& options, std::shared_ptr<PolicyMemory> memory);

  Arrays act(const Arrays& observation, const Array& first) override;
  void replace_action(int64_t row, const Arrays& action) override;
  Array states() const override;
  void serialize(const Archive& archive) override;

 private:
  /// Returns whether experience comes from the newest actor, with varied amounts of noise. That is
  /// the case without imagination, because a Q-function can learn from any behaviour.
  bool collects_off_policy() const { return options_.collects && !networks_.dreams; }
  /// Returns the next state and action, without storing them.
  std::pair<State, Tensor> step(const PolicyInputs& inputs) const;
  void advance(const PolicyInputs& inputs) const;

  Networks networks_;
  Preprocessor preprocessor_;
  nn::Backend backend_;
  PolicyOptions options_;
  std::shared_ptr<PolicyMemory> memory_;
  int64_t steps_ = 0;
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/agent.h"
#include "agents/dreamer/exploration.h"
#include "agents/dreamer/preprocessor.h"
#include "nn/runtime/backend.h"

namespace reverie::dreamer {

/// All that one step of acting takes from the host.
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

/// What a policy carries from step to step. It is overwritten in place, since the graph holds its
/// addresses. When the policy has ended, it can serve another with the same options.
struct PolicyMemory {
  PolicyMemory(const Networks& networks, const nn::Backend& backend, int64_t rows);

  State state;
  Tensor action;
  nn::Graph<PolicyInputs> graph;
};

/// Tracks each environment with the posterior, and asks the actor.
class DreamerPolicy final : public BatchPolicy {
 public:
  DreamerPolicy(Networks networks, Preprocessor preprocessor, nn::Backend backend,
                const PolicyOptions& options, std::shared_ptr<PolicyMemory> memory);

  Arrays act(const Arrays& observation, const Array& first) override;
  void replace_action(int64_t row, const Arrays& action) override;
  Array states() const override;
  void serialize(const Archive& archive) override;

 private:
  /// A critic of actions can learn from any behaviour. So experience then comes from the newest
  /// actor, with more and less noise than its own.
  bool collects_off_policy() const { return options_.collects && !networks_.dreams; }
  /// The next state and action. It changes nothing.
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

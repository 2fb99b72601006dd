#pragma once

#include "agents/dreamer/behavior.h"
#include "agents/dreamer/imagination.h"
#include "agents/dreamer/returns.h"
#include "nn/optimizer.h"

namespace reverie::dreamer {

/// All the random numbers of one update.
struct Noise {
  Tensor posterior;   // [T, B, K], uniform.
  DreamNoise dreams;  // For N = T·B imagined rollouts, time-major.

  void parts(auto&& part) {
    part("posterior", posterior);
    part("dreams", dreams);
  }
};

struct UpdateInputs {
  Sequences data;
  Noise noise;

  void parts(auto&& part) {
    part("data", data);
    part("noise", noise);
  }
};

/// Returns the number of optimiser steps that the critic takes in one update: one with imagination,
/// or one for each minibatch without.
int64_t critic_steps(const Config& config);
inline int64_t actor_steps(const Config& config) { return (critic_steps(config) + 1) / 2; }

/// Trains the networks. The learner shares their tensors with the agent and its policies.
class Learner {
 public:
  Learner(Networks networks, const Spaces& spaces, Config config);

  void set_learning_rates(int64_t env_steps);
  /// Does one update. All shapes are fixed and no value is read back to the host, so the update can
  /// be captured as a graph.
  void update(const UpdateInputs& inputs);

  /// `posterior`, `metrics` and `details` describe the latest update.
  const State& posterior() const { return posterior_; }
  Scalars metrics() const;
  Arrays details() const;
  int64_t skipped_in_a_row() const;
  const ReturnScale& return_scale() const { return return_scale_; }
  /// Returns the behaviour model's parameters, or none if there is no behaviour model.
  nn::NamedTensors behavior_state() const { return nn::parameters(behavior_, "behavior"); }
  nn::NamedTensors optimizer_state() const;

 private:
  /// `learn_world_model`, `learn_ensemble` and `learn_in_imagination` compute gradients, which
  /// `step` applies afterwards. All their losses therefore see the same weights.
  void learn_world_model(const State& posterior, const Sequences& data, const Tensor& embeddings,
                         const Tensor& value_loss);
  void learn_ensemble(const State& posterior, const Sequences& data);
  /// Computes the actor's and the critic's gradients in imagination. Returns the critic's scaled
  /// loss on the replayed sequences, or an undefined tensor if replay_value_scale is 0.
  Tensor learn_in_imagination(const State& posterior, const Sequences& data,
                              const DreamNoise& noise);
  /// Returns the actor's `loss` plus its penalty for straying from recorded data, and trains the
  /// behaviour model for one step. `features` and `choices` hold the actor's inputs and actions at
  /// each step of a rollout. Their first entries belong to the replayed steps in `shown`.
  Tensor with_data(const Tensor& loss, std::span<const nn::Inputs> features,
                   std::span<const ActionSample> choices, const Shown& shown);
  void step();

  // The next three methods train without imagination, and are in without_dreams.cpp.
  //
  // Trains the critic and the actor on the replayed steps, using the latest posterior. `noise` is
  // [2, T·B, ...].
  void learn_from_replay(const Sequences& data, const Tensor& noise);
  /// Returns the λ-returns of the `taken` actions along the sequences, [(T − 1)·B]. This is Peng's
  /// Q(λ).
  Tensor action_returns(const Tensor& features, const Tensor& taken, const Sequences& data,
                        const Tensor& noise);
  /// Takes one optimiser step for the actor, and adjusts the entropy temperatures.
  void improve_actor(const nn::Head& judge, const Tensor& features, const Tensor& mask,
                     const Tensor& noise, const Shown& shown);

  void record(const WorldModelLoss& loss, const Tensor& total);
  void record(const CriticLoss& loss, const ImaginedTargets& dream);
  void record(const ActorLoss& loss);

  Networks networks_;
  Config config_;
  ReturnScale return_scale_;
  nn::Optimizer world_model_optimizer_;
  nn::Optimizer actor_optimizer_;
  nn::Optimizer critic_optimizer_;
  std::optional<nn::Optimizer> ensemble_optimizer_;
  std::optional<Behavior> behavior_;
  std::optional<nn::Optimizer> behavior_optimizer_;
  State posterior_;
  nn::NamedTensors recorded_;  // The metrics, which stay unreduced until they are requested.
  nn::NamedTensors workings_;  // Extra terms that only `details` returns.
};

}  // namespace reverie::dreamer

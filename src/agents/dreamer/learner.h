#pragma once

#include "agents/dreamer/behavior.h"
#include "agents/dreamer/imagination.h"
#include "agents/dreamer/returns.h"
#include "nn/optimizer.h"

namespace reverie::dreamer {

/// All the randomness of one update.
struct Noise {
  Tensor posterior;   // [T, B, K], uniform.
  DreamNoise dreams;  // For N = T·B dreams, time-major.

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

/// How often an update steps the critic. Without dreams, it does so for each minibatch.
int64_t critic_steps(const Config& config);
inline int64_t actor_steps(const Config& config) { return (critic_steps(config) + 1) / 2; }

/// Trains the networks, whose tensors it shares.
class Learner {
 public:
  Learner(Networks networks, const Spaces& spaces, Config config);

  void set_learning_rates(int64_t env_steps);
  /// Has fixed shapes, and reads no value back to the host.
  void update(const UpdateInputs& inputs);

  /// Of the latest update.
  const State& posterior() const { return posterior_; }
  Scalars metrics() const;
  Arrays details() const;
  int64_t skipped_in_a_row() const;
  const ReturnScale& return_scale() const { return return_scale_; }
  /// Of the recorded behaviour, if it learns that.
  nn::NamedTensors behavior_state() const { return nn::parameters(behavior_, "behavior"); }
  nn::NamedTensors optimizer_state() const;

 private:
  /// These three leave gradients and change no parameter, so all losses see the same weights.
  void learn_world_model(const State& posterior, const Sequences& data, const Tensor& embeddings,
                         const Tensor& value_loss);
  void learn_ensemble(const State& posterior, const Sequences& data);
  /// Returns the scaled loss of the critic on the replay, if there is one.
  Tensor learn_behavior(const State& posterior, const Sequences& data, const DreamNoise& noise);
  /// The actor's `loss` and its straying from recorded data, whose behaviour also takes a step. It
  /// has made `choices` at those features, step by step, and the first are the `shown` slots'.
  Tensor with_data(const Tensor& loss, std::span<const nn::Inputs> features,
                   std::span<const ActionSample> choices, const Shown& shown);
  void step();

  // In without_dreams.cpp. `noise` is [2, T·B, ...], and they read the latest posterior.
  void learn_from_replay(const Sequences& data, const Tensor& noise);
  /// λ-returns of the `taken` actions along the rows, [(T − 1)·B]: Peng's Q(λ).
  Tensor action_returns(const Tensor& features, const Tensor& taken, const Sequences& data,
                        const Tensor& noise);
  /// One step of the actor and of its temperatures.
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
  nn::NamedTensors recorded_;  // The metrics, unreduced, until someone asks for them.
  nn::NamedTensors workings_;  // More terms, which only `details` gives.
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/dreamer/networks.h"

/// Trains the actor and the critic in imagination. There are N rollouts, with steps t = 0 to H.
namespace reverie::dreamer {

/// The random numbers for N imagined rollouts.
struct DreamNoise {
  Tensor actions;  // [H, N, ...], for `Actor::sample`. Curiosity needs one more step.
  Tensor latents;  // [H, N, K], uniform.

  void parts(auto&& part) {
    part("actions", actions);
    part("latents", latents);
  }
};

/// N imagined rollouts.
struct Trajectory {
  std::vector<State> states;        // H + 1 states of N rows.
  ActionSample choices;             // [H, N]: the action taken in each state but the last.
  std::vector<ActionSample> steps;  // The same actions, as one entry for each step.
  Tensor last_action;  // [N, A]: chosen in the last state, if the noise has H + 1 steps.
};

/// Rolls the actor out in the world model from the `start` states. Gradients reach the actor's
/// parameters and no others.
Trajectory imagine(const Networks& networks, const State& start, const DreamNoise& noise);

/// The values, returns and loss weights of imagined rollouts, for t < H. Shapes are [H, N] unless
/// noted.
struct ImaginedTargets {
  Tensor value_logits;  // [H, N, bins]
  Tensor values;
  Tensor slow_values;  // The slow critic's values, after `Twohot::encode`.
  Tensor returns;
  // This and `intrinsic_rewards` are [H + 1, N], or undefined without curiosity.
  Tensor disagreement;
  Tensor intrinsic_rewards;
  // The weight of each step in the losses: the product of the discounts so far, which falls to 0
  // once the imagined episode has ended.
  Tensor weights;
};

/// Predicts rewards, discounts and values along the rollouts, and computes their λ-returns.
///
/// `start_continues`, [N], comes from the data, and gives a rollout that starts at a terminal step
/// a weight of 0. A world model that learns the discount uses its own prediction instead.
ImaginedTargets imagined_targets(const Networks& networks, const Trajectory& trajectory,
                                 const Tensor& start_continues, const Config& config);

/// The critic's loss. Its terms are [H, N] and unweighted, and `total` is their weighted mean.
struct CriticLoss {
  Tensor returns;
  Tensor slow_critic;
  Tensor total;
};

/// The actor's loss. Its terms are [H, N] and unweighted, and `total` is the weighted scalar loss.
struct ActorLoss {
  Tensor advantages;
  Tensor log_probs;  // See `ActionSample::log_prob`.
  Tensor objective;
  Tensor entropy;
  Tensor total;
};

/// Returns the critic's loss in imagination: its cross-entropy against the λ-returns, plus its
/// cross-entropy against the slow critic's values.
CriticLoss critic_loss(const ImaginedTargets& dream, nn::Twohot twohot);
/// Returns the critic's loss on the replayed sequences, using their real rewards. `dream` must hold
/// a rollout from every replayed step. The terms are [T − 1, B], and the gradient also reaches
/// `posterior`.
CriticLoss replay_critic_loss(const Networks& networks, const State& posterior,
                              const Sequences& data, const ImaginedTargets& dream,
                              const Config& config);
/// Returns the actor's loss, which maximises the advantages and an entropy bonus. The advantages
/// are divided by `return_scale`.
ActorLoss actor_loss(const ImaginedTargets& dream, const ActionSample& choices,
                     const Tensor& return_scale, double entropy_scale);

}  // namespace reverie::dreamer

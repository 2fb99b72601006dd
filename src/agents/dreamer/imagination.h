#pragma once

#include "agents/dreamer/networks.h"

/// How the actor and the critic learn in dreams. Step t runs from 0 to H over N dreams.
namespace reverie::dreamer {

/// The randomness of N dreams.
struct DreamNoise {
  Tensor actions;  // [H, N, ...], as Actor::sample takes it. Curiosity needs one step more.
  Tensor latents;  // [H, N, K], uniform.

  void parts(auto&& part) {
    part("actions", actions);
    part("latents", latents);
  }
};

struct Trajectory {
  std::vector<State> states;        // H + 1
  ActionSample choices;             // [H, N]: the one that leaves each state but the last.
  std::vector<ActionSample> steps;  // The same, one by one.
  Tensor last_action;  // [N, A]: chosen in the last state, if the noise has a step for it.
};

/// Lets the actor loose in the model. Gradients reach the actor, and no other parameters.
Trajectory imagine(const Networks& networks, const State& start, const DreamNoise& noise);

/// What the networks make of a trajectory, for t < H. All but the logits are [H, N].
struct ImaginedTargets {
  Tensor value_logits;  // [H, N, bins]
  Tensor values;
  Tensor slow_values;  // Encoded as the critic's targets are.
  Tensor returns;
  Tensor disagreement;  // Both [H + 1, N], of every state; undefined without curiosity.
  Tensor intrinsic_rewards;
  Tensor weights;  // How much each step counts: its discount, and whether the dream has ended.
};

/// `start_continues`, [N], comes from the data: a dream from a terminal slot counts for nothing. A
/// model that learns the discount predicts that too.
ImaginedTargets imagined_targets(const Networks& networks, const Trajectory& trajectory,
                                 const Tensor& start_continues, const Config& config);

/// The terms of both losses are [H, N], before weighting.
struct CriticLoss {
  Tensor returns;
  Tensor slow_critic;
  Tensor total;
};

struct ActorLoss {
  Tensor advantages;
  Tensor log_probs;  // As Choice::log_prob.
  Tensor objective;
  Tensor entropy;
  Tensor total;
};

CriticLoss critic_loss(const ImaginedTargets& dream, nn::Twohot twohot);
/// The critic's loss along the replayed rows, with their real rewards. `dream` starts from each of
/// their slots. Its terms are [T − 1, B], and its gradient reaches `posterior` too.
CriticLoss replay_critic_loss(const Networks& networks, const State& posterior,
                              const Sequences& data, const ImaginedTargets& dream,
                              const Config& config);
ActorLoss actor_loss(const ImaginedTargets& dream, const ActionSample& choices,
                     const Tensor& return_scale, double entropy_scale);

}  // namespace reverie::dreamer

#include "agents/dreamer/imagination.h"

#include "agents/dreamer/returns.h"
#include "agents/dreamer/state_chunks.h"

namespace reverie::dreamer {
namespace {

/// Returns the ensemble's disagreement about each state and the action taken in it, [H + 1, N].
Tensor disagreement_along(const Trajectory& trajectory, const Networks& networks) {
  const Ensemble ensemble = nn::repeated(nn::frozen(networks.ensemble));
  const Tensor actions = networks.world_model.dynamics.within_bounds(
      at::cat({trajectory.choices.action, trajectory.last_action.unsqueeze(0)}));
  std::vector<Tensor> steps;
  steps.reserve(trajectory.states.size());
  for (int64_t t = 0; const State& state : trajectory.states)
    steps.push_back(ensemble.disagreement(state, actions[t++]));
  return at::stack(steps);
}

/// Returns the discounts of the transitions into steps 1 to H, and the loss weights of steps 0 to
/// H − 1.
std::pair<Tensor, Tensor> discount(const WorldModel& world, const StateChunks& states,
                                   Tensor start_continues, const Config& config) {
  // With soft_continues, gradients flow back through the continue head. If every step gives the
  // same reward, that is the only gradient that steers continuous actions away from termination.
  const auto logit = [&](const State& s) {
    return world.continue_logit(config.soft_continues ? s : s.detach());
  };
  Tensor discounts = states.after_first(logit).sigmoid();
  if (world.recipe.learns_discount) {
    start_continues = logit(states.first()).sigmoid();
  } else {
    discounts =
        config.gamma * (config.soft_continues ? discounts : (discounts > 0.5).to(at::kFloat));
  }
  const Tensor factors = at::cat({start_continues.unsqueeze(0), discounts.slice(0, 0, -1)});
  return {discounts, factors.detach().cumprod(0)};
}

CriticLoss value_loss(nn::Twohot twohot, const Tensor& logits, const Tensor& returns,
                      const Tensor& slow_values, const Tensor& weights) {
  const Tensor targets = at::stack({twohot.encode(returns.detach()), slow_values}, -1);
  const Tensor losses = twohot.loss(logits, targets);
  return {.returns = losses.select(-1, 0),
          .slow_critic = losses.select(-1, 1),
          .total = (weights * losses.sum(-1)).mean()};
}

}  // namespace

Trajectory imagine(const Networks& networks, const State& start, const DreamNoise& noise) {
  const WorldModel world = nn::repeated(nn::frozen(networks.world_model));
  const Actor actor = nn::repeated(networks.actor);
  std::vector<State> states = {start.detach()};
  std::vector<ActionSample> choices;
  for (int64_t t = 0; t < noise.latents.size(0); ++t) {
    const State seen = states[t].detach();
    choices.push_back(
        actor.sample(seen.features(), noise.actions[t], world.predict_mask(seen, actor.layout)));
    states.push_back(world.dynamics.imagine(states[t], choices[t].action, noise.latents[t]));
  }
  Trajectory trajectory{.states = states, .choices = stack(choices), .steps = choices};
  if (noise.actions.size(0) > noise.latents.size(0)) {
    const State last = states.back().detach();
    trajectory.last_action =
        networks.actor
            .sample(last.features(), noise.actions[-1], world.predict_mask(last, actor.layout))
            .action;
  }
  return trajectory;
}

ImaginedTargets imagined_targets(const Networks& networks, const Trajectory& trajectory,
                                 const Tensor& start_continues, const Config& config) {
  const WorldModel world = nn::repeated(nn::frozen(networks.world_model));
  const nn::Twohot twohot = world.twohot;
  const nn::Head critic = nn::repeated(networks.critic);
  const StateChunks states(trajectory.states);

  Tensor rewards = states.after_first([&](const State& s) { return world.predict_reward(s); });
  Tensor disagreement;
  Tensor intrinsic_rewards;
  if (config.use_curiosity) {
    disagreement = disagreement_along(trajectory, networks);
    intrinsic_rewards = curiosity_bonus(disagreement, config.intrinsic_rewards_scale);
    rewards = config.extrinsic_rewards_scale * rewards + intrinsic_rewards.slice(0, 1);
  }
  const auto [discounts, weights] = discount(world, states, start_continues, config);

  // One forward pass of the critic serves both losses. Each loss is differentiated only with
  // respect to its own network. So the critic's loss treats the states as constants, and the
  // actor's loss treats the critic's weights as constants.
  const Tensor logits =
      states.before_last([&](const State& s) { return critic.logits(s.features()); });
  const Tensor last_logits = critic.logits(states.last().features()).unsqueeze(0);
  const Tensor values = twohot.decode(at::cat({twohot.mean(logits), twohot.mean(last_logits)}));
  const Tensor slow_values = states.before_last([&](const State& s) {
    return twohot.mean(networks.slow_critic.logits(s.detach().features()));
  });

  return {.value_logits = logits,
          .values = values.slice(0, 0, -1),
          .slow_values = slow_values,
          .returns = lambda_returns(rewards, discounts, values.slice(0, 1), config.gae_lambda),
          .disagreement = disagreement,
          .intrinsic_rewards = intrinsic_rewards,
          .weights = weights};
}

CriticLoss critic_loss(const ImaginedTargets& dream, nn::Twohot twohot) {
  return value_loss(twohot, dream.value_logits, dream.returns, dream.slow_values, dream.weights);
}

CriticLoss replay_critic_loss(const Networks& networks, const State& posterior,
                              const Sequences& data, const ImaginedTargets& dream,
                              const Config& config) {
  const auto by_step = [&](const Tensor& x) { return x.unflatten(0, data.first.sizes()); };
  const auto but_last = [](const Tensor& x) { return x.slice(0, 0, -1); };
  Tensor rewards = data.rewards;
  if (config.use_curiosity)
    rewards = config.extrinsic_rewards_scale * rewards + dream.intrinsic_rewards[0];
  // `roll` wraps the first step's flag around to the last step. That is harmless: the last step
  // only bootstraps, so its flag has no effect.
  const Tensor is_last = data.first.roll(-1, 0);
  const Tensor returns =
      replay_returns(by_step(rewards), config.gamma * by_step(data.continues), is_last,
                     by_step(dream.returns[0].detach()), config.gae_lambda);
  return value_loss(networks.world_model.twohot,
                    but_last(by_step(networks.critic.logits(posterior.features()))), returns,
                    but_last(by_step(dream.slow_values[0])), but_last(is_last).logical_not());
}

ActorLoss actor_loss(const ImaginedTargets& dream, const ActionSample& choices,
                     const Tensor& return_scale, double entropy_scale) {
  const Tensor advantages = (dream.returns - dream.values) / return_scale;
  // Reparameterised actions learn by backpropagation through the dynamics. All other actions learn
  // by REINFORCE.
  Tensor objective = choices.is_reparameterised() ? advantages : at::zeros({}, nn::floats());
  const Tensor log_probs = choices.log_prob();
  if (log_probs.defined()) objective = objective + log_probs * advantages.detach();
  const Tensor entropy = choices.entropy();
  return {.advantages = advantages,
          .log_probs = log_probs,
          .objective = objective,
          .entropy = entropy,
          .total = -(dream.weights * (objective + entropy_scale * entropy)).mean()};
}

}  // namespace reverie::dreamer

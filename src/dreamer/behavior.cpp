#include "dreamer/behavior.h"

#include "dreamer/returns.h"
#include "nn/device.h"

namespace reverie::dreamer {
namespace {

/// Stacks `head(state)` over the states. One step at a time stays in cache, and saves joining them.
Tensor at_each(std::span<const State> states, const auto& head) {
  std::vector<Tensor> outputs;
  for (const State& state : states) outputs.push_back(head(state));
  return at::stack(outputs);
}

/// [H + 1, N], in each state about the action that is taken there.
Tensor disagreement_along(const Trajectory& trajectory, const Networks& networks) {
  const Ensemble ensemble = nn::repeated(nn::frozen(networks.ensemble));
  const Tensor actions = networks.world_model.dynamics.within_bounds(
      at::cat({trajectory.choices.action, trajectory.last_action.unsqueeze(0)}));
  std::vector<Tensor> steps;
  for (int64_t t = 0; const State& state : trajectory.states)
    steps.push_back(ensemble.disagreement(state, actions[t++]));
  return at::stack(steps);
}

}  // namespace

Trajectory imagine(const Networks& networks, const State& start, const DreamNoise& noise) {
  const WorldModel world = nn::repeated(nn::frozen(networks.world_model));
  const Actor actor = nn::repeated(networks.actor);
  std::vector<State> states = {start.detach()};
  std::vector<Choice> choices;
  for (int64_t t = 0; t < noise.latents.size(0); ++t) {
    const State seen = states[t].detach();
    choices.push_back(actor.sample(seen, noise.actions[t], world.predict_mask(seen, actor.layout)));
    states.push_back(world.dynamics.imagine(states[t], choices[t].action, noise.latents[t]));
  }
  Trajectory trajectory{.states = states, .choices = stack(choices)};
  if (noise.actions.size(0) > noise.latents.size(0)) {
    const State last = states.back().detach();
    trajectory.last_action =
        networks.actor.sample(last, noise.actions[-1], world.predict_mask(last, actor.layout))
            .action;
  }
  return trajectory;
}

Appraisal appraise(const Networks& networks, const Trajectory& trajectory,
                   const Tensor& start_continues, const Config& config) {
  const WorldModel world = nn::repeated(nn::frozen(networks.world_model));
  const nn::Head critic = nn::repeated(networks.critic);
  const std::span<const State> states = trajectory.states;
  const int64_t horizon = std::ssize(states) - 1;
  const auto before = states.first(horizon);
  const auto after = states.last(horizon);

  Tensor rewards = at_each(after, [&](const State& s) { return world.predict_reward(s); });
  Tensor disagreement;
  Tensor intrinsic_rewards;
  if (config.use_curiosity) {
    // Centred, so that curiosity does not pay for merely staying alive.
    const Tensor all = disagreement_along(trajectory, networks);
    disagreement = all.slice(0, 1);
    intrinsic_rewards = config.intrinsic_rewards_scale *
                        (disagreement - nn::average_over_learners(all.detach().mean()));
    rewards = config.extrinsic_rewards_scale * rewards + intrinsic_rewards;
  }
  const Tensor continue_probs =
      at_each(after, [&](const State& s) { return world.continue_logit(s.detach()); }).sigmoid();
  const Tensor continues =
      config.soft_continues ? continue_probs : (continue_probs > 0.5).to(at::kFloat);
  const Tensor discounts = config.gamma * continues;

  // One pass serves both losses. The critic's own loss sees sg(state), and the actor's sees
  // sg(critic), because each is differentiated only for its own network's parameters.
  const Tensor logits = at_each(before, [&](const State& s) { return critic(s.features()); });
  const Tensor last_logits = critic(states.back().features()).unsqueeze(0);
  const Tensor values =
      nn::symexp(at::cat({nn::twohot_mean(logits), nn::twohot_mean(last_logits)}));
  const Tensor slow_values = at_each(before, [&](const State& s) {
    return nn::twohot_mean(networks.slow_critic(s.detach().features()));
  });

  return {.value_logits = logits,
          .values = values.slice(0, 0, horizon),
          .slow_values = slow_values,
          .returns = lambda_returns(rewards, discounts, values.slice(0, 1), config.gae_lambda),
          .disagreement = disagreement,
          .intrinsic_rewards = intrinsic_rewards,
          .weights = at::cat({start_continues.unsqueeze(0), discounts.slice(0, 0, -1)}).cumprod(0)};
}

CriticLoss critic_loss(const Appraisal& dream) {
  const Tensor targets = at::stack({nn::symlog(dream.returns.detach()), dream.slow_values}, -1);
  const Tensor losses = nn::twohot_loss(dream.value_logits, targets);
  return {.returns = losses.select(-1, 0),
          .slow_critic = losses.select(-1, 1),
          .total = (dream.weights * losses.sum(-1)).mean()};
}

ActorLoss actor_loss(const Appraisal& dream, const Choice& choices, const Tensor& return_scale,
                     double entropy_scale) {
  const Tensor advantages = (dream.returns - dream.values) / return_scale;
  // Continuous parts learn by the gradient through the dynamics, and discrete ones by REINFORCE.
  Tensor objective = choices.deviation.defined() ? advantages : at::zeros({}, nn::floats());
  const Tensor log_probs = choices.probs.defined() ? choices.log_prob() : Tensor();
  if (log_probs.defined()) objective = objective + log_probs * advantages.detach();
  const Tensor entropy = choices.entropy();
  return {.advantages = advantages,
          .log_probs = log_probs,
          .objective = objective,
          .entropy = entropy,
          .total = -(dream.weights * (objective + entropy_scale * entropy)).mean()};
}

}  // namespace reverie::dreamer

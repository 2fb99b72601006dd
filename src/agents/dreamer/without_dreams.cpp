// Training without imagination (horizon_H=0). The actor and the critic learn directly from replayed
// steps, much as in soft actor-critic (Haarnoja et al., 2018). The world model only supplies their
// memory and their image features.
#include <array>
#include <cmath>

#include "agents/dreamer/learner.h"
#include "nn/runtime/device.h"

namespace reverie::dreamer {
namespace {

constexpr int64_t kMinibatchSlots = 64;
constexpr int64_t kMostChoicesValued = 4096;  // Q-values of choices in one step of the actor.

// The rates of the moving averages, per minibatch.
constexpr double kSlowHeadRate = 0.05;
constexpr double kActorRate = 0.00625;

constexpr double kWantedEntropy = 0.4;     // Discrete actions: a fraction of the maximum.
constexpr double kWantedDeviation = 0.3;   // Continuous actions: a standard deviation.
constexpr double kTemperatureRate = 0.05;  // Change in log temperature per unit of entropy error.
constexpr double kTargetNoise = 0.3;       // Scales the actor's noise in the critic's targets.
constexpr double kCaution = 0.5;
/// With recorded data, caution grows with the number of continuous values. The data shows high
/// returns after a few actions among a great many untried ones, and the critic would generalise
/// those returns to the untried actions.
constexpr double kCautionWithDataPerValue = 1 / 11.0;
constexpr double kMostCaution = 3;
constexpr double kSaturationCost = 1e-4;  // Keeps the means out of tanh's flat tails.

/// One of the actor's losses, and how far the entropy is below its target.
struct Objective {
  Tensor loss = at::zeros({}, nn::floats());
  Tensor lacking = at::zeros({}, nn::floats());
};

Tensor entropy_of(const Tensor& probs) { return -(probs * safe_log(probs)).sum(1); }

/// Returns each discrete field's softmax over its legal choices.
Tensor softmax_by_field(const Tensor& scores, const Tensor& mask, const ActionLayout& layout) {
  std::vector<Tensor> fields = layout.split(scores, mask);
  for (Tensor& field : fields) field = field.softmax(1);
  return nn::join(fields);
}

/// Returns the objective for discrete actions: the actor matches a softmax of their Q-values.
Objective choice_objective(const Tensor& probs, const Tensor& values, const Tensor& temperature,
                           const Tensor& mask, const ActionLayout& layout) {
  const Tensor wanted = softmax_by_field(values / temperature, mask, layout);
  const Tensor largest = entropy_of(softmax_by_field(at::zeros_like(values), mask, layout));
  const Tensor share = entropy_of(wanted) / largest;  // NaN where only one action is legal.
  return {.loss = -(wanted * safe_log(probs)).sum(1).mean(),
          .lacking = 2 * (kWantedEntropy - share).nan_to_num(0, 0, 0).mean()};
}

/// Returns the objective for continuous actions: the actor follows the critic's gradient.
Objective value_objective(const ActionSample& choice, const Tensor& value,
                          const Tensor& temperature) {
  const Tensor spread = choice.deviation.log();
  return {.loss = kSaturationCost * choice.centre.square().mean() -
                  (value + temperature * spread.sum(1)).mean(),
          .lacking = std::log(kWantedDeviation) - spread.detach().mean()};
}

}  // namespace

int64_t critic_steps(const Config& config) {
  if (config.dreams()) return 1;
  const int64_t steps = config.batch_length - 1;
  return std::clamp<int64_t>(steps * config.batch_size / kMinibatchSlots, 1, steps);
}

void Learner::learn_from_replay(const Sequences& data, const Tensor& noise) {
  const ActionCritic& critic = networks_.action_critic;
  const Tensor features = networks_.direct_features(posterior_, data.observations);
  const Tensor taken = networks_.world_model.dynamics.within_bounds(data.actions).flatten(0, 1);
  // Two kinds of step have no return to learn: the last of an episode, and the last of a sequence.
  const Tensor counts = data.first.slice(0, 1).logical_not().flatten().to(at::kFloat);
  const Tensor targets = critic.standardize(action_returns(features, taken, data, noise[0]), counts,
                                            1 - config_.return_normalization_decay);

  // These networks are much cheaper than the world model, so they take several steps per update.
  const int64_t steps = data.first.size(0) - 1;
  const int64_t rows = data.first.size(1);
  const int64_t minibatches = std::min(critic_steps(config_), steps);
  for (int64_t i = 0; i < minibatches; ++i) {
    const int64_t begin = i * steps / minibatches * rows;
    const int64_t end = (i + 1) * steps / minibatches * rows;
    const auto part = [&](const Tensor& x) { return x.defined() ? x.slice(0, begin, end) : x; };
    const auto error = [&](const nn::Head& head) {
      return (action_value(head, part(features), part(taken)) - part(targets)).square();
    };
    const Tensor loss = (part(counts) * (error(critic.heads[0]) + error(critic.heads[1]))).mean();
    critic_optimizer_.backward(loss);
    critic_optimizer_.step();
    recorded_["CRITIC_L_total"] = loss.detach();
    // The actor takes a step on every second minibatch, and alternates between the two heads.
    if (config_.train_actor && (minibatches - i) % 2 == 1) {
      improve_actor(critic.heads[i / 2 % 2], part(features), part(data.observations.mask),
                    part(noise[1]),
                    {.actions = part(data.actions.flatten(0, 1)), .weights = part(data.imitation)});
    }
  }

  const auto follow = [&](const auto& slow, const auto& fast, double rate) {
    nn::move_towards(nn::parameters(slow), nn::parameters(fast),
                     1 - std::pow(1 - rate, minibatches));
  };
  follow(critic.slow_heads, critic.heads, kSlowHeadRate);
  follow(networks_.actor, networks_.fast_actor, kActorRate);
  recorded_["CRITIC_returns_mean"] = critic.mean;
  recorded_["CRITIC_returns_deviation"] = critic.deviation;
}

Tensor Learner::action_returns(const Tensor& features, const Tensor& taken, const Sequences& data,
                               const Tensor& noise) {
  const c10::NoGradGuard no_gradients;
  const auto by_step = [&](const Tensor& x) { return x.unflatten(0, data.first.sizes()); };
  const ActionSample choice =
      networks_.fast_actor.sample({features}, kTargetNoise * noise, data.observations.mask);
  // The target uses the most likely discrete actions. Continuous actions keep a little noise, which
  // smooths the critic.
  const Tensor next = networks_.world_model.dynamics.within_bounds(choice.action).clone();
  const ActionLayout& layout = networks_.actor.layout;
  if (layout.choices() > 0) next.slice(1, 0, layout.choices()).copy_(layout.best(choice.probs));
  // Continuous actions need caution, because an actor that follows the critic's gradient exploits
  // the critic's errors. With only discrete actions, caution would just slow exploration.
  double caution = layout.values() > 0 ? kCaution : 0;
  const double with_data = kCautionWithDataPerValue * static_cast<double>(layout.values());
  if (behavior_) caution = std::clamp(with_data, caution, kMostCaution);
  const Tensor values = networks_.action_critic.value(features, next, caution);

  Tensor rewards = by_step(data.rewards);
  if (config_.use_curiosity) {  // An action's bonus is added to its reward, at the next step.
    const Tensor disagreement = networks_.ensemble.disagreement(posterior_, taken);
    const Tensor bonus = curiosity_bonus(disagreement, config_.intrinsic_rewards_scale);
    rewards = config_.extrinsic_rewards_scale * rewards + by_step(bonus).roll(1, 0);
    recorded_["DISAGREE_disagreement"] = disagreement;
    recorded_["DISAGREE_intrinsic_rewards_abs"] = bonus.abs();
  }
  return replay_returns(rewards, config_.gamma * by_step(data.continues), data.first.roll(-1, 0),
                        by_step(values), config_.gae_lambda)
      .flatten();
}

void Learner::improve_actor(const nn::Head& judge, const Tensor& features, const Tensor& mask,
                            const Tensor& noise, const Shown& shown) {
  const ActionLayout& layout = networks_.actor.layout;
  const ActionSample choice = networks_.fast_actor.sample({features}, noise, mask);
  const Tensor action = networks_.world_model.dynamics.within_bounds(choice.action);
  const Tensor temperatures = networks_.log_temperatures.exp();

  Objective discrete;
  if (layout.choices() > 0) {
    const int64_t rows =
        std::max<int64_t>(1, kMostChoicesValued / layout.choices() / config_.learners());
    const auto some = [&](const Tensor& x) { return x.defined() ? x.slice(0, 0, rows) : x; };
    const Tensor values = choice_values(judge, some(features), some(action), layout);
    discrete = choice_objective(some(choice.probs), values, temperatures[0], some(mask), layout);
  }
  Objective continuous;
  if (layout.values() > 0) {
    const Tensor value = action_value(nn::frozen(judge), features, action);
    continuous = value_objective(choice, value, temperatures[1]);
  }
  const Tensor loss = discrete.loss + continuous.loss;
  actor_optimizer_.backward(
      with_data(loss, std::array{nn::Inputs{features}}, std::array{choice}, shown));
  actor_optimizer_.step();

  const Tensor lacking =
      nn::average_over_learners(at::stack({discrete.lacking, continuous.lacking}));
  const double floor = std::max(config_.entropy_scale, 1e-8);
  networks_.log_temperatures.add_(lacking.nan_to_num(), kTemperatureRate)
      .clamp_(std::log(floor), std::log(std::max(floor, 10.0)));
  recorded_["ACTOR_L_total"] = loss.detach();
  recorded_["ACTOR_action_entropy"] = choice.entropy().detach();
}

}  // namespace reverie::dreamer

#include "agents/cloning/iql.h"

#include "nn/action_layout.h"

namespace reverie::cloning {
namespace {

constexpr double kSlowRate = 0.005;
constexpr double kBetaUnit = 10;
constexpr double kLargestAdvantageWeight = 100;

}  // namespace

Critics::Critics(const Spaces& spaces, const CloningConfig& config, nn::Initializer init)
    : encoder(spaces.observation, config, init), v(encoder.width, 1, config, init) {
  const int64_t actions = nn::ActionLayout(spaces.action).width() * config.chunk.value_or(1);
  for (int i = 0; i < 2; ++i) q.emplace_back(encoder.width + actions, 1, config, init);
}

Iql::Iql(const Spaces& spaces, const Config& config)
    : config_(config.cloning),
      critics_(spaces, config_,
               nn::Initializer(derive(derive(config.seed, Purpose::kWeights), -1))),
      slow_q_(nn::frozen_copy(critics_.q)),
      optimizer_(nn::parameters(critics_, "critics"), {.clip = config_.optimizer.clip}) {}

void Iql::calibrate(const Tensor& rewards) const {
  const Tensor size = rewards.square().mean().sqrt();
  reward_unit_.copy_(at::where(size > 0, size, 1));
}

Tensor Iql::update(const Examples& examples, nn::NamedTensors& recorded) {
  // An advantage is a small difference between large values, so it needs float32.
  const nn::PrecisionScope exact(at::kFloat);
  const Outcomes& outcomes = examples.outcomes;
  const Features features = critics_.encoder(examples.observations, examples.critics_history);
  const nn::Inputs taken = features.with({examples.actions});
  last_state_ = features.last_state;

  const Tensor values = critics_.v(features.parts).squeeze(1);
  const Tensor advantages = slow_q(taken) - values;
  const Tensor asymmetry = (config_.expectile - (advantages < 0).to(at::kFloat)).abs();
  const Tensor v_loss = mean_over(examples.counts, asymmetry * advantages.square());

  const Tensor targets =
      outcomes.returns / reward_unit_ + outcomes.discounts * next_values(outcomes, values);
  const auto error = [&](const Perceptron& q) { return (q(taken).squeeze(1) - targets).square(); };
  Tensor known = examples.counts;
  if (known.defined()) known = known * (outcomes.slots < known.size(0));
  const Tensor q_loss = mean_over(known, error(critics_.q[0]) + error(critics_.q[1])) / 2;

  optimizer_.backward(v_loss + q_loss);
  optimizer_.step();
  nn::move_towards(nn::parameters(slow_q_), nn::parameters(critics_.q), kSlowRate);
  recorded["vf_loss"] = v_loss.detach();
  recorded["qf_loss"] = q_loss.detach();
  return weights_of(advantages.detach());
}

Tensor Iql::weights(const Examples& examples) const {
  const Features features = critics_.encoder(examples.observations, examples.critics_history);
  return weights_of(slow_q(features.with({examples.actions})) -
                    critics_.v(features.parts).squeeze(1));
}

Tensor Iql::weights_of(const Tensor& advantages) const {
  return (kBetaUnit * config_.beta * advantages).exp().clamp_max(kLargestAdvantageWeight);
}

Tensor Iql::next_values(const Outcomes& outcomes, const Tensor& values) const {
  const c10::NoGradGuard no_gradients;
  if (outcomes.slots.defined())
    return values.index_select(0, outcomes.slots.clamp_max(values.size(0) - 1));
  return critics_.v(critics_.encoder(outcomes.observations).parts).squeeze(1);
}

Tensor Iql::slow_q(const nn::Inputs& inputs) const {
  const c10::NoGradGuard no_gradients;
  return slow_q_[0](inputs).minimum(slow_q_[1](inputs)).squeeze(1);
}

nn::NamedTensors Iql::state() const {
  nn::NamedTensors state = nn::parameters(critics_, "critics");
  state.merge(nn::parameters(slow_q_, "critics.slow_q"));
  state["critics.reward_unit"] = reward_unit_;
  return state;
}

}  // namespace reverie::cloning

#include "dreamer/learner.h"

namespace reverie::dreamer {
namespace {

constexpr double kSlowCriticRate = 0.02;

}  // namespace

Learner::Learner(Networks networks, Config config)
    : networks_(std::move(networks)),
      config_(std::move(config)),
      return_scale_(config_.return_normalization_decay),
      world_model_optimizer_(nn::parameters(networks_.world_model, "world_model"),
                             {.epsilon = 1e-8, .clip = config_.world_model.clip}),
      actor_optimizer_(nn::parameters(networks_.actor, "actor"),
                       {.epsilon = 1e-5, .clip = config_.actor.clip}),
      critic_optimizer_(nn::parameters(networks_.critic, "critic"),
                        {.epsilon = 1e-5, .clip = config_.critic.clip}) {}

void Learner::update(const Sequences& data, const UpdateNoise& noise, int64_t env_steps) {
  const State posterior = learn_world_model(data, noise.posterior);
  if (config_.train_critic) learn_behavior(posterior, data.continues, noise.dream);
  step(static_cast<double>(env_steps));
}

State Learner::learn_world_model(const Sequences& data, const Tensor& noise) {
  const State posterior = networks_.world_model.observe(data, noise);
  const WorldModelLoss loss = networks_.world_model.loss(data, posterior);
  const Tensor total = loss.total();
  world_model_optimizer_.differentiate(total);
  record(loss, total);
  return posterior.detach();
}

void Learner::learn_behavior(const State& start, const Tensor& start_continues,
                             const DreamNoise& noise) {
  const Trajectory trajectory = imagine(networks_, start, noise);
  const Appraisal dream = appraise(networks_, trajectory, start_continues, config_);
  if (config_.train_actor) {
    const Tensor scale = return_scale_.update(dream.returns);
    const ActorLoss loss = actor_loss(dream, trajectory.choices, scale, config_.entropy_scale);
    actor_optimizer_.differentiate(loss.total, /*keep_graph=*/true);  // The critic shares it.
    record(loss);
  }
  const CriticLoss loss = critic_loss(dream);
  critic_optimizer_.differentiate(loss.total);
  record(loss, dream);
}

void Learner::step(double env_steps) {
  world_model_optimizer_.step(config_.world_model.learning_rate.at(env_steps));
  if (config_.train_actor) actor_optimizer_.step(config_.actor.learning_rate.at(env_steps));
  if (!config_.train_critic) return;
  critic_optimizer_.step(config_.critic.learning_rate.at(env_steps));
  const nn::NamedTensors fast = nn::parameters(networks_.critic);
  for (const auto& [name, slow] : nn::parameters(networks_.slow_critic)) {
    slow.lerp_(fast.at(name).detach(), kSlowCriticRate);
  }
}

nn::NamedTensors Learner::optimizer_state() const {
  nn::NamedTensors state = world_model_optimizer_.state("world_model");
  state.merge(actor_optimizer_.state("actor"));
  state.merge(critic_optimizer_.state("critic"));
  return state;
}

}  // namespace reverie::dreamer

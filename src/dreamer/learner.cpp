#include "dreamer/learner.h"

namespace reverie::dreamer {
namespace {

constexpr double kSlowCriticRate = 0.02;

nn::AdamOptions adam(double epsilon, const OptimizerConfig& own, const Config& config) {
  return {.epsilon = epsilon, .clip = own.clip, .scales_loss = config.precision == "float16"};
}

}  // namespace

Learner::Learner(Networks networks, Config config)
    : networks_(std::move(networks)),
      config_(std::move(config)),
      return_scale_(config_.return_normalization_decay),
      world_model_optimizer_(nn::parameters(networks_.world_model, "world_model"),
                             adam(1e-8, config_.world_model, config_)),
      actor_optimizer_(nn::parameters(networks_.actor, "actor"),
                       adam(1e-5, config_.actor, config_)),
      critic_optimizer_(nn::parameters(networks_.critic, "critic"),
                        adam(1e-5, config_.critic, config_)) {
  if (config_.use_curiosity)
    ensemble_optimizer_.emplace(nn::parameters(networks_.ensemble, "ensemble"),
                                adam(1e-5, config_.curiosity, config_));
}

void Learner::update(const Lesson& lesson) {
  const State posterior = learn_world_model(lesson.data, lesson.posterior_noise);
  if (config_.use_curiosity) learn_ensemble(posterior, lesson.data);
  if (config_.train_critic) learn_behavior(posterior, lesson.data.continues, lesson.dream_noise);
  step();
}

State Learner::learn_world_model(const Sequences& data, const Tensor& noise) {
  const State posterior = networks_.world_model.observe(data, noise);
  const WorldModelLoss loss = networks_.world_model.loss(data, posterior);
  const Tensor total = loss.total();
  world_model_optimizer_.differentiate(total);
  record(loss, total);
  return posterior.detach();
}

void Learner::learn_ensemble(const State& posterior, const Sequences& data) {
  const Tensor actions = networks_.world_model.dynamics.within_bounds(data.actions);
  const Tensor loss = networks_.ensemble.loss(posterior, actions, data.first);
  if (ensemble_optimizer_) ensemble_optimizer_->differentiate(loss);
  recorded_["DISAGREE_L_total"] = loss.detach();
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

void Learner::step() {
  world_model_optimizer_.step();
  if (ensemble_optimizer_) ensemble_optimizer_->step();
  if (config_.train_actor) actor_optimizer_.step();
  if (!config_.train_critic) return;
  critic_optimizer_.step();
  const nn::NamedTensors fast = nn::parameters(networks_.critic);
  for (const auto& [name, slow] : nn::parameters(networks_.slow_critic)) {
    slow.lerp_(fast.at(name).detach(), kSlowCriticRate);
  }
}

void Learner::set_learning_rates(int64_t env_steps) {
  const auto now = static_cast<double>(env_steps);
  world_model_optimizer_.set_learning_rate(config_.world_model.learning_rate.at(now));
  actor_optimizer_.set_learning_rate(config_.actor.learning_rate.at(now));
  critic_optimizer_.set_learning_rate(config_.critic.learning_rate.at(now));
  if (ensemble_optimizer_)
    ensemble_optimizer_->set_learning_rate(config_.curiosity.learning_rate.at(now));
}

nn::NamedTensors Learner::optimizer_state() const {
  nn::NamedTensors state = world_model_optimizer_.state("world_model");
  state.merge(actor_optimizer_.state("actor"));
  state.merge(critic_optimizer_.state("critic"));
  if (ensemble_optimizer_) state.merge(ensemble_optimizer_->state("ensemble"));
  return state;
}

}  // namespace reverie::dreamer

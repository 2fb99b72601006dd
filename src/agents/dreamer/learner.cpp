#include "agents/dreamer/learner.h"

#include "nn/runtime/capture.h"

namespace reverie::dreamer {
namespace {

constexpr double kSlowCriticRate = 0.02;

/// The 2025 recipe has one optimiser. It treats each tensor by itself, so these several equal it
/// while their gradients are finite.
nn::Optimizer optimizer(nn::NamedTensors parameters, double adam_epsilon,
                        const OptimizerConfig& own, const Config& config,
                        int64_t steps_an_update = 1) {
  const Recipe recipe = config.recipe_parts();
  return {std::move(parameters),
          {.laprop = recipe.laprop,
           .epsilon = recipe.laprop ? 1e-20 : adam_epsilon,
           .clip = own.clip,
           .adaptive_clip = config.adaptive_clip,
           .warmup_steps = config.warmup_updates * steps_an_update,
           .scales_loss = config.precision == "float16",
           .largest_loss_scale = recipe.largest_loss_scale}};
}

}  // namespace

Learner::Learner(Networks networks, Config config)
    : networks_(std::move(networks)),
      config_(std::move(config)),
      return_scale_(config_.return_normalization_decay,
                    config_.recipe_parts().percentiles_from_zero),
      world_model_optimizer_(optimizer(nn::parameters(networks_.world_model, "world_model"), 1e-8,
                                       config_.world_model, config_)),
      actor_optimizer_(optimizer(networks_.actor_parameters(), 1e-5, config_.actor, config_,
                                 actor_steps(config_))),
      critic_optimizer_(optimizer(networks_.critic_parameters(), 1e-5, config_.critic, config_,
                                  critic_steps(config_))) {
  if (config_.use_curiosity)
    ensemble_optimizer_ =
        optimizer(nn::parameters(networks_.ensemble, "ensemble"), 1e-5, config_.curiosity, config_);
}

void Learner::update(const UpdateInputs& inputs) {
  const Sequences& data = inputs.data;
  Tensor embeddings = networks_.world_model.encoder(data.observations);
  State posterior = networks_.world_model.observe(data, embeddings, inputs.noise.posterior);
  const bool dreams = config_.train_critic && config_.dreams();
  if (dreams && config_.replay_value_scale > 0) {
    const Tensor value_loss = learn_behavior(posterior, data, inputs.noise.dreams);
    nn::start_branch();
    learn_world_model(posterior, data, embeddings, value_loss);
  } else {
    learn_world_model(posterior, data, embeddings, /*value_loss=*/{});
    // Their graph's memory then serves the dreams.
    posterior = posterior.detach();
    embeddings.reset();
    nn::start_branch();
    if (dreams) learn_behavior(posterior, data, inputs.noise.dreams);
  }
  posterior_ = posterior.detach();
  if (config_.use_curiosity) learn_ensemble(posterior_, data);
  if (config_.train_critic && !dreams) learn_from_replay(data, inputs.noise.dreams.actions);
  step();
}

void Learner::learn_world_model(const State& posterior, const Sequences& data,
                                const Tensor& embeddings, const Tensor& value_loss) {
  const WorldModelLoss loss =
      networks_.world_model.loss(data, embeddings, posterior, config_.gamma);
  const Tensor total = loss.total();
  world_model_optimizer_.backward(value_loss.defined() ? total + value_loss : total);
  record(loss, total);
}

void Learner::learn_ensemble(const State& posterior, const Sequences& data) {
  const Tensor actions = networks_.world_model.dynamics.within_bounds(data.actions);
  const Tensor loss = networks_.ensemble.loss(posterior, actions, data.first);
  if (ensemble_optimizer_) ensemble_optimizer_->backward(loss);
  recorded_["DISAGREE_L_total"] = loss.detach();
}

Tensor Learner::learn_behavior(const State& posterior, const Sequences& data,
                               const DreamNoise& noise) {
  const Trajectory trajectory = imagine(networks_, posterior, noise);
  const ImaginedTargets dream = imagined_targets(networks_, trajectory, data.continues, config_);
  if (config_.train_actor) {
    const Tensor scale = return_scale_.update(dream.returns);
    const ActorLoss loss = actor_loss(dream, trajectory.choices, scale, config_.entropy_scale);
    const Tensor total =
        with_imitation(loss.total, trajectory.first_choice, data.actions.flatten(0, 1), data.imitation);
    actor_optimizer_.backward(total, /*keep_graph=*/true);  // The critic shares it.
    record(loss);
  }
  const CriticLoss loss = critic_loss(dream, networks_.world_model.twohot);
  record(loss, dream);
  if (config_.replay_value_scale == 0) {
    critic_optimizer_.backward(loss.total);
    return {};
  }
  const Tensor replayed = replay_critic_loss(networks_, posterior, data, dream, config_).total;
  recorded_["CRITIC_L_replay"] = replayed.detach();
  const Tensor scaled = config_.replay_value_scale * replayed;
  critic_optimizer_.backward(loss.total + scaled, /*keep_graph=*/true);
  return scaled;
}

Tensor Learner::with_imitation(const Tensor& loss, const ActionSample& choice, const Tensor& shown,
                               const Tensor& weights) {
  if (!weights.defined() || config_.imitation_scale == 0) return loss;
  const Tensor imitation = (weights * choice.surprise_at(shown)).mean();
  recorded_["ACTOR_L_imitation"] = imitation.detach();
  return loss + config_.imitation_scale * imitation;
}

void Learner::step() {
  world_model_optimizer_.step();
  if (ensemble_optimizer_) ensemble_optimizer_->step();
  if (!config_.train_critic || !config_.dreams()) return;
  if (config_.train_actor) actor_optimizer_.step();
  critic_optimizer_.step();
  nn::move_towards(nn::parameters(networks_.slow_critic), nn::parameters(networks_.critic),
                   kSlowCriticRate);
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

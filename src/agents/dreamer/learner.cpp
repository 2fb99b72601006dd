#include "agents/dreamer/learner.h"

#include "nn/runtime/capture.h"

namespace reverie::dreamer {
namespace {

constexpr double kSlowCriticRate = 0.02;

/// Makes the optimiser of one network. The 2025 recipe uses a single optimiser for all networks,
/// but treats each tensor independently. Separate optimisers therefore give the same result as long
/// as the gradients are finite.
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

Learner::Learner(Networks networks, const Spaces& spaces, Config config)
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
  if (!learns_behavior(config_)) return;
  behavior_.emplace(spaces, config_);
  behavior_optimizer_ =
      optimizer(behavior_state(), 1e-8, config_.actor, config_, actor_steps(config_));
}

void Learner::update(const UpdateInputs& inputs) {
  const Sequences& data = inputs.data;
  Tensor embeddings = networks_.world_model.encoder(data.observations);
  State posterior = networks_.world_model.observe(data, embeddings, inputs.noise.posterior);
  const bool dreams = config_.train_critic && config_.dreams();
  if (dreams && config_.replay_value_scale > 0) {
    // The critic's loss on the replayed steps also trains the world model, so it comes first.
    const Tensor value_loss = learn_in_imagination(posterior, data, inputs.noise.dreams);
    nn::start_branch();
    learn_world_model(posterior, data, embeddings, value_loss);
  } else {
    learn_world_model(posterior, data, embeddings, /*value_loss=*/{});
    // Free the world model's autograd graph, so that imagination can reuse its memory.
    posterior = posterior.detach();
    embeddings.reset();
    nn::start_branch();
    if (dreams) learn_in_imagination(posterior, data, inputs.noise.dreams);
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

Tensor Learner::learn_in_imagination(const State& posterior, const Sequences& data,
                                     const DreamNoise& noise) {
  const Trajectory trajectory = imagine(networks_, posterior, noise);
  const ImaginedTargets dream = imagined_targets(networks_, trajectory, data.continues, config_);
  if (config_.train_actor) {
    const Tensor scale = return_scale_.update(dream.returns);
    const ActorLoss loss = actor_loss(dream, trajectory.choices, scale, config_.entropy_scale);
    std::vector<nn::Inputs> seen;
    seen.reserve(trajectory.states.size());
    for (const State& state : trajectory.states) seen.push_back(state.detach().features());
    const Tensor total =
        with_data(loss.total, seen, trajectory.steps,
                  {.actions = data.actions.flatten(0, 1), .weights = data.imitation});
    actor_optimizer_.backward(total, /*keep_graph=*/true);  // The critic's loss needs the graph.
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

Tensor Learner::with_data(const Tensor& loss, std::span<const nn::Inputs> features,
                          std::span<const ActionSample> choices, const Shown& shown) {
  if (!behavior_ || !behavior_optimizer_) return loss;
  // Offline, the penalty applies at every imagined step. With an environment, it applies only at
  // the recorded steps.
  std::vector<Tensor> costs = {shown.weights * behavior_->straying(features[0], choices[0])};
  for (size_t t = 1; t < choices.size() && behavior_->is_wall; ++t)
    costs.push_back(behavior_->straying(features[t], choices[t]));
  const Tensor straying = nn::join_rows(costs).mean();

  const Tensor own_loss = behavior_->loss(features[0], choices[0], shown);
  behavior_optimizer_->backward(own_loss);
  behavior_optimizer_->step();
  recorded_["ACTOR_L_straying"] = straying.detach();
  recorded_["BEHAVIOR_L_total"] = own_loss.detach();
  return loss + config_.imitation_scale * straying;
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
  if (behavior_optimizer_)
    behavior_optimizer_->set_learning_rate(config_.world_model.learning_rate.at(now));
}

nn::NamedTensors Learner::optimizer_state() const {
  nn::NamedTensors state = world_model_optimizer_.state("world_model");
  state.merge(actor_optimizer_.state("actor"));
  state.merge(critic_optimizer_.state("critic"));
  if (ensemble_optimizer_) state.merge(ensemble_optimizer_->state("ensemble"));
  if (behavior_optimizer_) state.merge(behavior_optimizer_->state("behavior"));
  return state;
}

}  // namespace reverie::dreamer

// The learner's metrics, which have RLlib's names.
#include "agents/dreamer/learner.h"

namespace reverie::dreamer {

void Learner::record(const WorldModelLoss& loss, const Tensor& total) {
  for (const auto* terms : {&loss.predictions, &loss.regularizers}) {
    for (const LossTerm& term : *terms)
      recorded_["WORLD_MODEL_L_" + term.name] = term.values.detach();
  }
  recorded_["WORLD_MODEL_L_prediction"] = loss.prediction().detach();
  recorded_["WORLD_MODEL_L_total"] = total.detach();
  if (const auto* const core = std::get_if<DenseCore>(&networks_.world_model.dynamics.core))
    recorded_["WORLD_MODEL_learned_initial_h"] = core->initial_h.detach();
}

void Learner::record(const CriticLoss& loss, const ImaginedTargets& dream) {
  workings_["VALUE_TARGETS_symlog"] = dream.returns.detach();  // `details` applies the symlog.
  recorded_["CRITIC_L_neg_logp_of_value_targets"] = loss.returns.detach();
  recorded_["CRITIC_L_slow_critic_regularization"] = loss.slow_critic.detach();
  recorded_["CRITIC_L_total"] = loss.total.detach();
  if (!dream.disagreement.defined()) return;
  recorded_["DISAGREE_disagreement"] = dream.disagreement.detach().slice(0, 1);
  recorded_["DISAGREE_intrinsic_rewards_abs"] = dream.intrinsic_rewards.detach().slice(0, 1).abs();
}

void Learner::record(const ActorLoss& loss) {
  workings_["ACTOR_scaled_advantages"] = loss.advantages.detach();
  if (loss.log_probs.defined()) workings_["ACTOR_logp_actions_dreamed"] = loss.log_probs.detach();
  recorded_["ACTOR_L_neglogp_reinforce_term"] = -loss.objective.detach();
  recorded_["ACTOR_L_neg_entropy_term"] = -config_.entropy_scale * loss.entropy.detach();
  recorded_["ACTOR_L_total"] = loss.total.detach();
  recorded_["ACTOR_action_entropy"] = loss.entropy.detach();
  recorded_["ACTOR_value_targets_pct5_ema"] = return_scale_.percentiles()[0];
  recorded_["ACTOR_value_targets_pct95_ema"] = return_scale_.percentiles()[1];
}

Arrays Learner::details() const {
  nn::NamedTensors all = recorded_;
  all.insert(workings_.begin(), workings_.end());
  Arrays terms;
  for (const auto& [name, values] : all) {
    if (values.dim() == 2 && name.find("_initial_h") == std::string::npos) {
      terms[name + "_H_BxT"] =
          nn::to_array(name.ends_with("_symlog") ? nn::symlog(values) : values);
    } else if (values.dim() == 1 && name.starts_with("WORLD_MODEL_L_")) {
      terms[name + "_B_T"] =
          nn::to_array(values.view({-1, config_.batch_size / config_.learners()}).t());
    }
  }
  return terms;
}

int64_t Learner::skipped_in_a_row() const {
  return std::max({world_model_optimizer_.skipped_in_a_row(),
                   actor_optimizer_.skipped_in_a_row() / actor_steps(config_),
                   critic_optimizer_.skipped_in_a_row() / critic_steps(config_),
                   ensemble_optimizer_ ? ensemble_optimizer_->skipped_in_a_row() : 0});
}

Scalars Learner::metrics() const {
  if (recorded_.empty()) return {};
  Scalars scalars = world_model_optimizer_.metrics("WORLD_MODEL");
  if (config_.train_actor) scalars.merge(actor_optimizer_.metrics("ACTOR"));
  if (config_.train_critic) scalars.merge(critic_optimizer_.metrics("CRITIC"));
  if (ensemble_optimizer_) scalars.merge(ensemble_optimizer_->metrics("DISAGREE"));
  for (const auto& [name, values] : recorded_) scalars[name] = values.mean().item<double>();
  return scalars;
}

}  // namespace reverie::dreamer

#include "agents/cloning/learner.h"

#include <algorithm>

namespace reverie::cloning {
namespace {

/// Returns the action mask with the recorded action always allowed, even if the recorded mask
/// forbids it.
Tensor mask_for(const Examples& examples) {
  const Tensor& mask = examples.observations.mask;
  return mask.defined() ? mask | (examples.actions.narrow(1, 0, mask.size(1)) > 0) : mask;
}

/// A forward pass of a network, with its errors on the recorded actions.
struct Imitation {
  Imitation(const Network& network, const Examples& examples)
      : features(network.encoder(examples.observations, examples.history)),
        trunk(network.trunk(features)) {
    const Tensor& actions = examples.actions;
    if (network.policy) {
      policy = network.distribution(trunk, mask_for(examples));
      errors = -policy.log_prob(actions, network.layout);
    }
    if (network.flow) {
      const int64_t choices = network.layout.choices();
      const Tensor own = network.flow->errors(features, actions.slice(1, 0, choices),
                                              actions.slice(1, choices), examples);
      errors = network.policy ? errors + own : own;
    }
  }

  Features features;
  Tensor trunk;
  ActionDistribution policy;
  Tensor errors;  // [N]
};

}  // namespace

Learner::Learner(Network network, const Spaces& spaces, const Config& config)
    : network_(std::move(network)),
      config_(config.cloning),
      optimizer_(nn::parameters(network_),
                 {.clip = config_.optimizer.clip, .scales_loss = config.precision == "float16"}) {
  if (config.reads(trait::kMarwil)) marwil_.emplace(network_, config_);
  if (config.reads(trait::kIql)) iql_.emplace(spaces, config);
}

void Learner::calibrate(const Tensor& actions, const Outcomes& outcomes) const {
  if (network_.flow) network_.flow->calibrate(actions.slice(1, network_.layout.choices()));
  if (marwil_) marwil_->calibrate(outcomes.returns, outcomes.discounts);
  if (iql_) iql_->calibrate(outcomes.returns);
}

void Learner::set_learning_rate(int64_t rows_trained) {
  const double rate = config_.optimizer.learning_rate.at(static_cast<double>(rows_trained));
  optimizer_.set_learning_rate(rate);
  if (iql_) iql_->optimizer().set_learning_rate(rate);
}

void Learner::update(const Examples& examples) {
  auto [features, trunk, policy, errors] = Imitation(network_, examples);
  last_state_ = features.last_state;
  Tensor value_loss;
  if (marwil_) {
    if (!network_.flow && network_.layout.values() > 0)
      errors = errors - config_.log_deviation_weight * policy.log_deviation.mean(1);
    const Marwil::Judgement judged = marwil_->judge(examples.outcomes, trunk);
    errors = judged.weights * errors;
    value_loss = judged.value_loss;
    recorded_["vf_loss"] = value_loss.detach();
    recorded_["moving_avg_sqd_adv_norm"] = marwil_->squared_advantage();
  }
  if (iql_) errors = iql_->update(examples, recorded_) * errors;

  const Tensor policy_loss = mean_over(examples.counts, errors);
  const Tensor loss = marwil_ ? policy_loss + config_.value_weight * value_loss : policy_loss;
  recorded_["policy_loss"] = policy_loss.detach();
  recorded_["total_loss"] = loss.detach();
  optimizer_.backward(loss);
  optimizer_.step();
}

Tensor Learner::imitation_loss(const Network& network, const Examples& examples) const {
  const Tensor errors = Imitation(network, examples).errors;
  if (!iql_) return errors.mean();
  const Tensor weights = iql_->weights(examples) + 1e-12;
  return (weights * errors).sum() / weights.sum();
}

Scalars Learner::metrics() const {
  if (recorded_.empty()) return {};
  Scalars scalars = optimizer_.metrics("POLICY");
  if (iql_) scalars.merge(iql_->optimizer().metrics("CRITIC"));
  for (const auto& [name, value] : recorded_) scalars[name] = value.item<double>();
  return scalars;
}

Tensor Learner::last_states() const {
  return iql_ ? nn::join({last_state_, iql_->last_state()}) : last_state_;
}

int64_t Learner::skipped_in_a_row() const {
  return std::max(optimizer_.skipped_in_a_row(), iql_ ? iql_->optimizer().skipped_in_a_row() : 0);
}

nn::NamedTensors Learner::state() const {
  if (marwil_) return marwil_->state();
  return iql_ ? iql_->state() : nn::NamedTensors();
}

nn::NamedTensors Learner::optimizer_state() const {
  nn::NamedTensors state = optimizer_.state("policy");
  if (iql_) state.merge(iql_->optimizer().state("critic"));
  return state;
}

}  // namespace reverie::cloning

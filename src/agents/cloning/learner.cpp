#include "agents/cloning/learner.h"

#include "nn/runtime/device.h"

namespace reverie::cloning {
namespace {

constexpr double kLargestWeight = 20;  // One lucky step must not outweigh its whole batch.

/// A recorded action counts as legal, whatever the mask beside it says.
Tensor mask_for(const Examples& examples) {
  const Tensor& mask = examples.observations.mask;
  return mask.defined() ? mask | (examples.actions.narrow(1, 0, mask.size(1)) > 0) : mask;
}

}  // namespace

Learner::Learner(Network network, const Config& config)
    : network_(std::move(network)),
      config_(config.cloning),
      optimizer_(nn::parameters(network_),
                 {.clip = config_.optimizer.clip, .scales_loss = config.precision == "float16"}) {}

void Learner::calibrate(const Tensor& rewards_to_go, const Tensor& final_discounts) {
  if (!network_.value) return;
  // Until there is a better one, the value is the constant that agrees with its own returns.
  const Tensor returns =
      rewards_to_go + final_discounts * (rewards_to_go.mean() / (1 - final_discounts.mean()));
  const Tensor deviation = (returns - returns.mean()).square().mean().sqrt();
  return_mean_.copy_(returns.mean());
  return_deviation_.copy_(
      at::where(deviation > 1e-6 * (1 + 10 * returns.mean().abs()), deviation, 1));
  squared_advantage_.copy_(return_deviation_.square());
  if (config_.advantage_start) squared_advantage_.fill_(*config_.advantage_start);
}

void Learner::set_learning_rate(int64_t rows_trained) {
  optimizer_.set_learning_rate(
      config_.optimizer.learning_rate.at(static_cast<double>(rows_trained)));
}

void Learner::update(const Examples& examples) {
  const Tensor features = network_.features(examples.observations);
  const ActionDistribution policy = network_.distribution(features, mask_for(examples));
  const Tensor loss = network_.value ? marwil_loss(examples, features, policy)
                                     : -policy.log_prob(examples.actions, network_.layout).mean();
  recorded_["total_loss"] = loss.detach();
  if (!network_.value) recorded_["policy_loss"] = loss.detach();
  optimizer_.backward(loss);
  optimizer_.step();
}

Tensor Learner::value(const Tensor& features) const {
  return (*network_.value)({features}).squeeze(1);  // NOLINT(bugprone-unchecked-optional-access)
}

Tensor Learner::returns(const Examples& examples) const {
  const c10::NoGradGuard no_gradients;
  const Tensor beyond =
      return_mean_ + return_deviation_ * value(network_.features(examples.final_observations));
  return examples.returns + examples.final_discounts * beyond;
}

Tensor Learner::marwil_loss(const Examples& examples, const Tensor& features,
                            const ActionDistribution& policy) {
  // The head works in the returns' own deviations. In real units its error would swamp the
  // policy's gradient in the layers that they share.
  const Tensor target = (returns(examples) - return_mean_) / return_deviation_;
  const Tensor error = target - value(features);
  const Tensor advantage = error.detach() * return_deviation_;
  const Tensor mean_square = nn::average_over_learners(advantage.square().mean());
  const Tensor moved = squared_advantage_.lerp(mean_square, config_.advantage_rate);
  squared_advantage_.copy_(at::where(moved.isfinite(), moved, squared_advantage_));
  const Tensor weight = (config_.beta * advantage / (1e-8 + squared_advantage_.sqrt()))
                            .exp()
                            .clamp_max(kLargestWeight);

  Tensor objective = policy.log_prob(examples.actions, network_.layout);
  if (network_.layout.values() > 0)
    objective = objective + config_.log_deviation_weight * policy.log_deviation.mean(1);
  const Tensor policy_loss = -(weight * objective).mean();
  const Tensor value_loss = 0.5 * error.square().mean();
  recorded_["policy_loss"] = policy_loss.detach();
  recorded_["vf_loss"] = value_loss.detach();
  recorded_["moving_avg_sqd_adv_norm"] = squared_advantage_;
  return policy_loss + config_.value_weight * value_loss;
}

Tensor Learner::imitation_loss(const Examples& examples) const {
  const Tensor features = network_.features(examples.observations);
  return -network_.distribution(features, mask_for(examples))
              .log_prob(examples.actions, network_.layout)
              .mean();
}

Scalars Learner::metrics() const {
  if (recorded_.empty()) return {};
  Scalars scalars = optimizer_.metrics("POLICY");
  for (const auto& [name, value] : recorded_) scalars[name] = value.item<double>();
  return scalars;
}

nn::NamedTensors Learner::state() const {
  if (!network_.value) return {};
  return {{"returns.mean", return_mean_},
          {"returns.deviation", return_deviation_},
          {"squared_advantage", squared_advantage_}};
}

}  // namespace reverie::cloning

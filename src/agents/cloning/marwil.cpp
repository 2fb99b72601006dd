#include "agents/cloning/marwil.h"

#include "nn/runtime/device.h"

namespace reverie::cloning {
namespace {

constexpr double kLargestWeight = 20;  // One lucky step must not outweigh its whole batch.

}  // namespace

void Marwil::calibrate(const Tensor& rewards_to_go, const Tensor& final_discounts) const {
  // The value head is untrained, so bootstrap with the constant value that equals the mean of the
  // returns that it produces.
  const Tensor returns =
      rewards_to_go + final_discounts * (rewards_to_go.mean() / (1 - final_discounts.mean()));
  const Tensor deviation = (returns - returns.mean()).square().mean().sqrt();
  return_mean_.copy_(returns.mean());
  return_deviation_.copy_(
      at::where(deviation > 1e-6 * (1 + 10 * returns.mean().abs()), deviation, 1));
  squared_advantage_.copy_(return_deviation_.square());
  if (config_.advantage_start) squared_advantage_.fill_(*config_.advantage_start);
}

Marwil::Judgement Marwil::judge(const Outcomes& outcomes, const Tensor& trunk) const {
  // The value head predicts standardised returns. In the rewards' units, its error would swamp the
  // policy's gradient in the shared layers.
  const Tensor target = (returns(outcomes) - return_mean_) / return_deviation_;
  const Tensor error = target - value(trunk);
  const Tensor advantage = error.detach() * return_deviation_;
  const Tensor mean_square = nn::average_over_learners(advantage.square().mean());
  const Tensor moved = squared_advantage_.lerp(mean_square, config_.advantage_rate);
  squared_advantage_.copy_(at::where(moved.isfinite(), moved, squared_advantage_));
  return {.weights = (config_.beta * advantage / (1e-8 + squared_advantage_.sqrt()))
                         .exp()
                         .clamp_max(kLargestWeight),
          .value_loss = 0.5 * error.square().mean()};
}

Tensor Marwil::value(const Tensor& trunk) const {
  return (*network_.value)({trunk}).squeeze(1);  // NOLINT(bugprone-unchecked-optional-access)
}

Tensor Marwil::returns(const Outcomes& outcomes) const {
  const c10::NoGradGuard no_gradients;
  const Tensor beyond = value(network_.trunk(network_.encoder(outcomes.observations)));
  return outcomes.returns + outcomes.discounts * (return_mean_ + return_deviation_ * beyond);
}

nn::NamedTensors Marwil::state() const {
  return {{"returns.mean", return_mean_},
          {"returns.deviation", return_deviation_},
          {"squared_advantage", squared_advantage_}};
}

}  // namespace reverie::cloning

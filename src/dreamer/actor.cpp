#include "dreamer/actor.h"

#include <cmath>
#include <numbers>

namespace reverie::dreamer {
namespace {

constexpr double kLeastDeviation = 0.1;

}  // namespace

Tensor Choice::entropy() const {
  if (is_discrete()) return -(probs * probs.log()).sum(-1);
  return (deviation.log() + 0.5 * std::log(2 * std::numbers::pi * std::numbers::e)).sum(-1);
}

Choice stack(std::span<const Choice> choices) {
  const auto stacked = [&](Tensor Choice::* member) {
    std::vector<Tensor> tensors;
    for (const Choice& choice : choices) tensors.push_back(choice.*member);
    return tensors[0].defined() ? at::stack(tensors) : Tensor();
  };
  return {.action = stacked(&Choice::action),
          .probs = stacked(&Choice::probs),
          .deviation = stacked(&Choice::deviation)};
}

Actor::Actor(const Field& action, const ModelSize& size, nn::Initializer& init)
    : main(feature_mlp(size), action.width(), init) {
  if (!action.is_discrete()) spread.emplace(feature_mlp(size), action.width(), init);
}

Choice Actor::sample(const State& state, const Tensor& noise) const {
  const nn::Inputs features = state.features();
  if (!spread) {
    const nn::OneHot drawn = nn::sample(main(features).unsqueeze(1), noise);
    return {.action = drawn.detach().dense(), .probs = drawn.probs.squeeze(1)};
  }
  const Tensor mean = main(features).tanh();
  const Tensor deviation =
      (1 - kLeastDeviation) * ((*spread)(features) + 2).sigmoid() + kLeastDeviation;
  return {.action = mean.addcmul(deviation, noise), .deviation = deviation};
}

Tensor Actor::mode(const State& state) const {
  const Tensor output = main(state.features());
  return spread ? output.tanh() : nn::mode(output.unsqueeze(1)).dense();
}

}  // namespace reverie::dreamer

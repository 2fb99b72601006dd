#include "agents/dreamer/imitation.h"

#include "agents/dreamer/networks.h"

namespace reverie::dreamer {
namespace {

/// An action may be this many nats less likely than the likeliest: √2 deviations from the mean.
constexpr double kLeeway = 1;
/// Beyond that, the cost must outgrow any gain that the critic may promise.
constexpr double kSteepness = 10;

constexpr double kTypicalError = 0.1;

}  // namespace

Tensor imitation_loss(const ActionSample& choice, const Shown& shown) {
  std::vector<Tensor> terms;
  const int64_t choices = choice.probs.defined() ? choice.probs.size(1) : 0;
  if (choices > 0) terms.push_back(-shown.actions.slice(1, 0, choices) * safe_log(choice.probs));
  if (choice.deviation.defined()) {
    // A likelihood would give up on the mean wherever it is hard to fit, by widening.
    const Tensor error = (shown.actions.slice(1, choices) - choice.centre.tanh()).square();
    const Tensor& deviation = choice.deviation;
    terms.push_back(error / (2 * kTypicalError * kTypicalError) +
                    error.detach() / (2 * deviation.square()) + deviation.log());
  }
  return (shown.weights * nn::join(terms).sum(1)).mean();
}

Behavior::Behavior(const Spaces& spaces, const ModelSize& size, nn::Initializer init)
    : actor(make_actor(spaces, size, init)) {}

ActionSample Behavior::operator()(const nn::Inputs& features, const Tensor& mask) const {
  const int64_t rows = std::get<Tensor>(features[0]).size(0);
  const int64_t draws = std::ssize(actor.layout.classes()) + actor.layout.values();
  return actor.sample(features, at::zeros({rows, draws}, nn::floats()), mask);
}

Tensor Behavior::straying(const nn::Inputs& features, const ActionSample& choice) const {
  const ActionLayout& layout = actor.layout;
  const ActionSample recorded =
      nn::frozen(*this)(features, layout.choices() > 0 ? choice.probs > 0 : Tensor());
  const auto excess = [](const Tensor& nats) { return (nats - kLeeway).relu(); };

  std::vector<Tensor> costs;
  if (layout.choices() > 0) {
    std::vector<Tensor> fields = layout.split(safe_log(recorded.probs));
    for (Tensor& field : fields) field = excess(field.amax(1, /*keepdim=*/true) - field);
    costs.push_back(choice.probs * nn::join(fields));
  }
  if (layout.values() > 0) {
    const Tensor distance = (choice.centre.tanh() - recorded.centre.tanh()) / recorded.deviation;
    costs.push_back(excess(distance.square().sum(1, /*keepdim=*/true) / 2));
  }
  return kSteepness * nn::join(costs).sum(1);
}

}  // namespace reverie::dreamer

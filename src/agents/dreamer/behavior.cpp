#include "agents/dreamer/behavior.h"

#include "agents/dreamer/networks.h"

namespace reverie::dreamer {
namespace {

/// An action has no penalty if it is at most this many nats less likely than the most likely
/// action. For continuous values, that is a total distance of √2 standard deviations from the mean.
constexpr double kLeeway = 1;
// The penalty for each further nat: for discrete actions, for continuous actions offline, and for
// continuous actions with an environment.
constexpr double kCostOfChoices = 10;
constexpr double kCostAtAWall = 1;
constexpr double kCostOfAPull = 0.01;

constexpr double kTypicalVariance = 0.01;

/// Returns the actor's distribution over the legal actions. An action is legal if its probability
/// in `choice` is above 0.
ActionSample distribution(const Actor& actor, const nn::Inputs& features,
                          const ActionSample& choice) {
  const ActionLayout& layout = actor.layout;
  const int64_t draws = std::ssize(layout.classes()) + layout.values();
  return actor.sample(features, at::zeros({choice.action.size(0), draws}, nn::floats()),
                      layout.choices() > 0 ? choice.probs > 0 : Tensor());
}

Actor new_actor(const Spaces& spaces, const Config& config) {
  nn::Initializer init(derive(derive(config.seed, Purpose::kWeights), -1));
  return make_actor(spaces, config.sizes(), init);
}

}  // namespace

Behavior::Behavior(const Spaces& spaces, const Config& config)
    : actor(new_actor(spaces, config)), is_wall(config.is_offline()) {}

Tensor Behavior::loss(const nn::Inputs& features, const ActionSample& choice,
                      const Shown& shown) const {
  const ActionSample own = distribution(actor, features, choice);
  const int64_t choices = actor.layout.choices();
  std::vector<Tensor> terms;
  if (choices > 0) terms.push_back(-shown.actions.slice(1, 0, choices) * safe_log(own.probs));
  if (actor.layout.values() > 0) {
    // The mean is fitted by squared error, separately from the standard deviation. A likelihood
    // loss would widen the distribution wherever the mean is hard to fit, and stop improving the
    // mean.
    const Tensor error = (shown.actions.slice(1, choices) - own.centre.tanh()).square() / 2;
    terms.push_back(error / kTypicalVariance + error.detach() / own.deviation.square() +
                    own.deviation.log());
  }
  return ((shown.weights > 0) * nn::join(terms).sum(1)).mean();
}

Tensor Behavior::straying(const nn::Inputs& features, const ActionSample& choice) const {
  const ActionSample recorded = distribution(nn::frozen(actor), features, choice);
  const auto excess = [](const Tensor& nats) { return (nats - kLeeway).relu(); };
  std::vector<Tensor> costs;
  if (actor.layout.choices() > 0) {
    std::vector<Tensor> fields = actor.layout.split(safe_log(recorded.probs));
    for (Tensor& field : fields) field = excess(field.amax(1, /*keepdim=*/true) - field);
    costs.push_back(kCostOfChoices * choice.probs * nn::join(fields));
  }
  if (actor.layout.values() > 0) {
    const Tensor distance = (choice.centre.tanh() - recorded.centre.tanh()) / recorded.deviation;
    const Tensor nats = distance.square().sum(1, /*keepdim=*/true) / 2;
    costs.push_back((is_wall ? kCostAtAWall : kCostOfAPull) * excess(nats));
  }
  return nn::join(costs).sum(1);
}

}  // namespace reverie::dreamer

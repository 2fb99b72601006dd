#include "agents/cloning/network.h"

#include <cmath>
#include <numbers>

#include "spaces/action_units.h"

namespace reverie::cloning {
namespace {

constexpr double kIllegal = -1e9;

}  // namespace

Tensor ActionDistribution::log_prob(const Tensor& actions, const nn::ActionLayout& layout) const {
  std::vector<Tensor> terms = layout.split(logits);
  const std::vector<Tensor> chosen = layout.split(actions);
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = terms[i].log_softmax(-1) * chosen[i];
  if (mean.size(1) > 0) {
    const Tensor z = (actions.slice(1, layout.choices()) - mean) / log_deviation.exp();
    terms.push_back(-0.5 * z.square() - log_deviation - 0.5 * std::log(2 * std::numbers::pi));
  }
  return nn::join(terms).sum(-1);
}

Tensor ActionDistribution::mode(const nn::ActionLayout& layout) const {
  return layout.choices() == 0 ? mean : nn::join({layout.best(logits), mean});
}

Tensor ActionDistribution::sample(const Tensor& uniform, const Tensor& normal,
                                  const nn::ActionLayout& layout) const {
  const Tensor gumbel = -(-uniform.clamp_min(1e-10).log()).log();
  return ActionDistribution{.logits = logits + gumbel, .mean = mean + log_deviation.exp() * normal}
      .mode(layout);
}

Network::Network(const Spaces& spaces, const Config& config, nn::Initializer init)
    : layout(spaces.action), encoder(spaces.observation, config.cloning, init) {
  const CloningConfig& cloning = config.cloning;
  const int64_t outputs = layout.choices() + (cloning.chunk ? 0 : 2 * layout.values());
  const bool has_value = config.reads(trait::kMarwil);
  if (outputs > 0 || has_value) hidden = Hidden(encoder.width, cloning, init);
  if (outputs > 0) policy = nn::Linear::uniform(cloning.hiddens.back(), outputs, init);
  if (has_value) value = nn::Linear::uniform(cloning.hiddens.back(), 1, init);
  if (cloning.chunk) flow.emplace(encoder.width + layout.choices(), layout.values(), cloning, init);
}

ActionDistribution Network::distribution(const Tensor& trunk, const Tensor& mask) const {
  const int64_t values = flow ? 0 : layout.values();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const auto outputs = (*policy)({trunk}).split_with_sizes({layout.choices(), values, values}, 1);
  Tensor logits = outputs[0];
  if (mask.defined()) {
    std::vector<Tensor> legal = layout.split(mask);
    for (Tensor& field : legal) field = nn::never_empty(field);
    logits = logits.masked_fill(~nn::join(legal), kIllegal);
  }
  return {.logits = logits,
          .mean = outputs[1],
          .log_deviation = outputs[2].clamp(kLeastLogDeviation, kLargestLogDeviation)};
}

}  // namespace reverie::cloning

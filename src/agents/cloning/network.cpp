#include "agents/cloning/network.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "nn/ops/activation.h"
#include "spaces/action_units.h"

namespace reverie::cloning {
namespace {

constexpr int64_t kConvMultiplier = 16;
constexpr double kIllegal = -1e9;

std::vector<nn::ImageEncoder> encoders_for(const Space& space, nn::Initializer& init) {
  std::vector<nn::ImageEncoder> encoders;
  for (const Field& image : nn::image_fields(space))
    encoders.emplace_back(image, nn::ImageShape{kConvMultiplier}, init);
  return encoders;
}

std::vector<nn::Linear> layers_for(int64_t inputs, const std::vector<nn::ImageEncoder>& images,
                                   const Shape& widths, nn::Initializer& init) {
  for (const nn::ImageEncoder& image : images) inputs += image.width;
  std::vector<nn::Linear> layers;
  for (const int64_t width : widths)
    layers.push_back(nn::Linear::uniform(std::exchange(inputs, width), width, init));
  return layers;
}

}  // namespace

Tensor ActionDistribution::log_prob(const Tensor& actions, const nn::ActionLayout& layout) const {
  std::vector<Tensor> terms = layout.split(logits);
  const std::vector<Tensor> chosen = layout.split(actions);
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = terms[i].log_softmax(-1) * chosen[i];
  if (layout.values() > 0) {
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
    : layout(spaces.action),
      uses_relu(config.cloning.activation == "relu"),
      images(encoders_for(spaces.observation, init)),
      hidden(
          layers_for(nn::vector_width(spaces.observation), images, config.cloning.hiddens, init)),
      policy(nn::Linear::uniform(config.cloning.hiddens.back(), layout.width() + layout.values(),
                                 init)) {
  if (config.batch().has_returns)
    value = nn::Linear::uniform(config.cloning.hiddens.back(), 1, init);
}

Tensor Network::features(const nn::Observations& observations) const {
  nn::Inputs inputs;
  if (observations.vector.defined()) inputs.emplace_back(observations.vector);
  for (size_t i = 0; i < images.size(); ++i) inputs.emplace_back(images[i](observations.images[i]));
  Tensor x;
  for (const nn::Linear& layer : hidden) {
    x = uses_relu ? layer(inputs).relu() : nn::tanh(layer(inputs));
    inputs = {x};
  }
  return x;
}

ActionDistribution Network::distribution(const Tensor& features, const Tensor& mask) const {
  const auto outputs =
      policy({features}).split_with_sizes({layout.choices(), layout.values(), layout.values()}, 1);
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

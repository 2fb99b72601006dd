#include "agents/dreamer/actor.h"

#include <cmath>
#include <numbers>

#include "nn/ops/normal.h"

namespace reverie::dreamer {
namespace {

constexpr double kLeastDeviation = 0.1;

}  // namespace

Tensor ActionSample::log_prob() const {
  const Tensor taken = action.detach();
  std::vector<Tensor> terms;
  if (probs.defined()) terms.push_back(taken.narrow(-1, 0, probs.size(-1)) * safe_log(probs));
  if (mean.defined()) {
    const Tensor distance = (taken.slice(-1, -mean.size(-1)) - mean) / deviation;
    terms.push_back(-0.5 * (distance.square() + std::log(2 * std::numbers::pi)) - deviation.log());
  }
  return terms.empty() ? Tensor() : nn::join(terms).sum(-1);
}

Tensor ActionSample::entropy() const {
  const double unit_normal = 0.5 * std::log(2 * std::numbers::pi * std::numbers::e);
  std::vector<Tensor> terms;
  if (probs.defined()) terms.push_back(-probs * safe_log(probs));
  if (deviation.defined()) terms.push_back(deviation.log() + unit_normal);
  return nn::join(terms).sum(-1);
}

ActionSample stack(std::span<const ActionSample> choices) {
  const auto stacked = [&](Tensor ActionSample::* member) {
    std::vector<Tensor> tensors;
    for (const ActionSample& choice : choices) tensors.push_back(choice.*member);
    return tensors[0].defined() ? at::stack(tensors) : Tensor();
  };
  return {.action = stacked(&ActionSample::action),
          .probs = stacked(&ActionSample::probs),
          .deviation = stacked(&ActionSample::deviation),
          .mean = stacked(&ActionSample::mean)};
}

Actor::Actor(const Space& actions, nn::MlpShape shape, const ModelSize& size, nn::Initializer& init)
    : layout(actions),
      recipe(size.recipe),
      unimix(size.actor_unimix ? nn::kUnimix : 0),
      main(shape, layout.width(), init, recipe.actor_output_scale) {
  if (layout.values() == 0) return;
  if (recipe.one_actor_trunk) shape.layers = 0;
  spread.emplace(shape, layout.values(), init, recipe.actor_output_scale);
}

ActionSample Actor::sample(const nn::Inputs& features, const Tensor& noise, const Tensor& mask,
                           const Tensor& temperature) const {
  const nn::Inputs trunk = {main.mlp(features)};
  const Tensor output = main.out.logits(trunk);
  const std::vector<Tensor> logits = layout.split(output);
  const std::vector<Tensor> masks = mask.defined() ? layout.split(mask) : std::vector<Tensor>();
  const int64_t fields = std::ssize(logits);

  std::vector<Tensor> actions;
  std::vector<Tensor> probs;
  for (int64_t i = 0; i < fields; ++i) {
    const Tensor x = (temperature.defined() ? logits[i] / temperature : logits[i]).unsqueeze(1);
    const Tensor uniform = noise.narrow(1, i, 1);
    const nn::OneHot drawn =
        masks.empty()
            ? nn::sample(x, uniform, unimix)
            : nn::sample_among(nn::never_empty(masks[i]).unsqueeze(1), x, uniform, unimix);
    actions.push_back(drawn.detach().dense());
    probs.push_back(drawn.probs.squeeze(1));
  }

  ActionSample choice{.probs = nn::join(probs)};
  if (spread) {
    choice.centre = fields == 0 ? output : output.slice(1, layout.choices());
    const Tensor normal = noise.slice(1, fields);
    const auto [mean, deviation, values] =
        nn::sample_normal(choice.centre, spread->logits(recipe.one_actor_trunk ? trunk : features),
                          temperature.defined() ? normal * temperature : normal, kLeastDeviation);
    choice.deviation = deviation;
    actions.push_back(recipe.reinforces_values ? values.detach() : values);
    if (recipe.reinforces_values) choice.mean = mean;
  }
  choice.action = nn::join(actions);
  return choice;
}

Tensor Actor::mode(const nn::Inputs& features, const Tensor& mask) const {
  const Tensor output = main(features);
  std::vector<Tensor> actions = layout.split(output, mask);
  for (Tensor& field : actions) field = nn::mode(field.unsqueeze(1)).dense();
  actions.push_back(output.slice(1, layout.choices()).tanh());
  return nn::join(actions);
}

}  // namespace reverie::dreamer

#include "agents/dreamer/world_model.h"

namespace reverie::dreamer {
namespace {

constexpr double kFreeNats = 1;

Tensor binary_loss(const Tensor& logits, const Tensor& targets) {
  return at::binary_cross_entropy_with_logits(logits, targets, {}, {}, at::Reduction::None);
}

}  // namespace

Tensor WorldModelLoss::sum(std::span<const LossTerm> terms, Tensor before) {
  for (const auto& [name, values, scale] : terms) {
    const Tensor scaled = scale == 1 ? values : scale * values;
    before = before.defined() ? before + scaled : scaled;
  }
  return before;
}

WorldModel::WorldModel(const Spaces& spaces, const ModelSize& size, nn::Initializer& init)
    : recipe(size.recipe),
      twohot{.in_real_units = recipe.bins_in_real_units},
      encoder(spaces.observation, size, init),
      dynamics(encoder.width, ActionLayout(spaces.action).width(), size, init),
      decoder(spaces.observation, size, init),
      reward(nn::Head::silent(outcome_mlp(size), nn::kBins, init)),
      continuation(outcome_mlp(size), 1, init) {
  for (const auto& [key, field] : spaces.observation) {
    if (field.is_mask()) mask.emplace(outcome_mlp(size), field.width(), init);
  }
}

State WorldModel::observe(const Sequences& data, const Tensor& uniform) const {
  // The last actions roll round to step 0, where `first` discards them or the true ones go.
  const ObserveInputs observed{.embeddings = encoder(data.observations),
                               .previous_actions = data.actions.roll(1, 0),
                               .first = data.first};
  std::optional<State> before;
  if (data.previous_state.defined()) {
    before = State::unpacked(data.previous_state, dynamics.latent_shape);
    observed.previous_actions[0].copy_(data.previous_action);
  }
  return nn::repeated(dynamics).observe(before, observed, uniform);
}

WorldModelLoss WorldModel::loss(const Sequences& data, const State& posterior, double gamma) const {
  const nn::Inputs features = posterior.features();
  const Tensor& q = posterior.z.probs;
  const Tensor p = nn::unimix(dynamics.prior_logits(posterior.h));
  const Tensor continues = recipe.learns_discount ? gamma * data.continues : data.continues;
  // clang-format off
  return {
    .predictions = {
      {"decoder", decoder_loss(features, data.observations)},
      {"reward", twohot.loss(reward.logits(features), twohot.encode(data.rewards).unsqueeze(1)).squeeze(1)},
      {"continue", binary_loss(continue_logit(posterior), continues)}},
    .regularizers = {
      {"dynamics", nn::kl_divergence(q.detach(), p).clamp_min(kFreeNats), recipe.dynamics_scale},
      {"representation", nn::kl_divergence(q, p.detach()).clamp_min(kFreeNats), 0.1}}};
  // clang-format on
}

Tensor WorldModel::decoder_loss(const nn::Inputs& features, const Observations& target) const {
  std::vector<Tensor> errors = decoder.errors(features, target);
  if (mask) errors.push_back(binary_loss((*mask)(features), target.mask.to(at::kFloat)));
  return nn::join(errors).sum(1);
}

Tensor WorldModel::predict_mask(const State& state, const ActionLayout& actions) const {
  return mask ? actions.legal((*mask)(state.features())) : Tensor();
}

Tensor WorldModel::predict_reward(const State& state) const {
  return twohot.predict(reward.logits(state.features()));
}

Tensor WorldModel::continue_logit(const State& state) const {
  return continuation(state.features()).squeeze(1);
}

}  // namespace reverie::dreamer

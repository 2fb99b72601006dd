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
  if (!size.decodes_images && encoder.image_width > 0)
    projector.emplace(size.feature_width(), encoder.image_width, init);
}

State WorldModel::observe(const Sequences& data, const Tensor& embeddings,
                          const Tensor& uniform) const {
  // `roll` wraps the last actions around to step 0. There they are either discarded, because
  // `first` is set, or overwritten with the true previous actions.
  const ObserveInputs observed{
      .embeddings = embeddings, .previous_actions = data.actions.roll(1, 0), .first = data.first};
  std::optional<State> before;
  if (data.previous_state.defined()) {
    before = State::unpacked(data.previous_state, dynamics.latent_shape);
    observed.previous_actions[0].copy_(data.previous_action);
  }
  return nn::repeated(dynamics).observe(before, observed, uniform);
}

WorldModelLoss WorldModel::loss(const Sequences& data, const Tensor& embeddings,
                                const State& posterior, double gamma) const {
  const nn::Inputs features = posterior.features();
  // The dynamics loss trains the prior p towards the posterior q. The representation loss trains q
  // towards p. Neither has a gradient below kFreeNats.
  const Tensor& q = posterior.z.probs;
  const Tensor p = nn::unimix(dynamics.prior_logits(posterior.h));
  const Tensor continues = recipe.learns_discount ? gamma * data.continues : data.continues;
  std::vector<LossTerm> predictions = observation_losses(features, data.observations, embeddings);
  // clang-format off
  predictions.insert(predictions.end(), {
    {"reward", twohot.loss(reward.logits(features), twohot.encode(data.rewards).unsqueeze(1)).squeeze(1)},
    {"continue", binary_loss(continue_logit(posterior), continues)}});
  return {
    .predictions = predictions,
    .regularizers = {
      {"dynamics", nn::kl_divergence(q.detach(), p).clamp_min(kFreeNats), recipe.dynamics_scale},
      {"representation", nn::kl_divergence(q, p.detach()).clamp_min(kFreeNats), 0.1}}};
  // clang-format on
}

std::vector<LossTerm> WorldModel::observation_losses(const nn::Inputs& features,
                                                     const Observations& seen,
                                                     const Tensor& embeddings) const {
  std::vector<Tensor> errors = decoder.errors(features, seen);
  if (mask) errors.push_back(binary_loss((*mask)(features), seen.mask.to(at::kFloat)));
  std::vector<LossTerm> terms;
  if (!errors.empty()) terms.emplace_back("decoder", nn::join(errors).sum(1));
  if (projector)
    terms.emplace_back("barlow", projector->loss(features, embeddings), projector->scale());
  return terms;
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

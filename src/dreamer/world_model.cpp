#include "dreamer/world_model.h"

namespace reverie::dreamer {
namespace {

constexpr double kFreeNats = 1;

Tensor binary_loss(const Tensor& logits, const Tensor& targets) {
  return at::binary_cross_entropy_with_logits(logits, targets, {}, {}, at::Reduction::None);
}

}  // namespace

WorldModel::WorldModel(const Spaces& spaces, const ModelSize& size, nn::Initializer& init)
    : encoder(spaces.observation, size, init),
      dynamics(encoder.width, ActionLayout(spaces.action).width(), size, init),
      decoder(spaces.observation, size, init),
      reward(nn::Head::silent(feature_mlp(size), nn::kBins, init)),
      continuation(feature_mlp(size), 1, init) {
  for (const auto& [key, field] : spaces.observation) {
    if (field.is_mask()) mask.emplace(feature_mlp(size), field.width(), init);
  }
}

State WorldModel::observe(const Sequences& data, const Tensor& uniform) const {
  // The last actions roll round to step 0, where `first` discards them.
  const Evidence evidence{.embeddings = encoder(data.observations),
                          .previous_actions = data.actions.roll(1, 0),
                          .first = data.first};
  return nn::repeated(dynamics).observe(std::nullopt, evidence, uniform);
}

WorldModelLoss WorldModel::loss(const Sequences& data, const State& posterior) const {
  const nn::Inputs features = posterior.features();
  const Tensor& q = posterior.z.probs;
  const Tensor p = nn::unimix(dynamics.prior_logits(posterior.h));
  return {
      .decoder = decoder_loss(features, data.observations),
      .reward = nn::twohot_loss(reward(features), nn::symlog(data.rewards).unsqueeze(1)).squeeze(1),
      .continuation = binary_loss(continue_logit(posterior), data.continues),
      .dynamics = nn::kl_divergence(q.detach(), p).clamp_min(kFreeNats),
      .representation = nn::kl_divergence(q, p.detach()).clamp_min(kFreeNats),
  };
}

Tensor WorldModel::decoder_loss(const nn::Inputs& features, const Observations& target) const {
  const Observations decoded = decoder(features);
  std::vector<Tensor> errors;
  if (decoder.vector) errors.push_back((decoded.vector - target.vector).square());
  for (size_t i = 0; i < decoded.images.size(); ++i) {
    errors.push_back((decoded.images[i] - target.images[i]).square().flatten(1).sum(1, true));
  }
  if (mask) errors.push_back(binary_loss((*mask)(features), target.mask.to(at::kFloat)));
  return nn::join(errors).sum(1);
}

Tensor WorldModel::predict_mask(const State& state, const ActionLayout& actions) const {
  return mask ? actions.legal((*mask)(state.features())) : Tensor();
}

Tensor WorldModel::predict_reward(const State& state) const {
  return nn::symexp(nn::twohot_mean(reward(state.features())));
}

Tensor WorldModel::continue_logit(const State& state) const {
  return continuation(state.features()).squeeze(1);
}

}  // namespace reverie::dreamer

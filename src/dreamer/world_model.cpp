#include "dreamer/world_model.h"

namespace reverie::dreamer {
namespace {

constexpr double kFreeNats = 1;

}  // namespace

WorldModel::WorldModel(const Field& observation, const Field& action, const ModelSize& size,
                       nn::Initializer& init)
    : encoder(observation, size, init),
      dynamics(encoder.width, action.width(), size, init),
      decoder(observation, size, init),
      reward(nn::Head::silent(feature_mlp(size), nn::kBins, init)),
      continuation(feature_mlp(size), 1, init) {}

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
      .decoder = (decoder(features) - data.observations).square().flatten(1).sum(1),
      .reward = nn::twohot_loss(reward(features), nn::symlog(data.rewards).unsqueeze(1)).squeeze(1),
      .continuation = at::binary_cross_entropy_with_logits(
          continue_logit(posterior), data.continues, {}, {}, at::Reduction::None),
      .dynamics = nn::kl_divergence(q.detach(), p).clamp_min(kFreeNats),
      .representation = nn::kl_divergence(q, p.detach()).clamp_min(kFreeNats),
  };
}

Tensor WorldModel::predict_reward(const State& state) const {
  return nn::symexp(nn::twohot_mean(reward(state.features())));
}

Tensor WorldModel::continue_logit(const State& state) const {
  return continuation(state.features()).squeeze(1);
}

}  // namespace reverie::dreamer

#include "agents/dreamer/curiosity.h"

#include "nn/runtime/device.h"

namespace reverie::dreamer {
namespace {

constexpr double kLeastVariance = 1e-12;  // The square root has no finite gradient at 0.

}  // namespace

Ensemble::Ensemble(int64_t action_width, const ModelSize& size, nn::Initializer& init)
    : latent_shape({size.categoricals, size.classes}) {
  nn::MlpShape shape = feature_mlp(size);
  shape.inputs += action_width;
  for (int64_t i = 0; i < size.ensemble_members; ++i)
    members.emplace_back(shape, size.latent_width(), init);
}

Tensor Ensemble::guess(const State& state, const Tensor& action) const {
  std::vector<Tensor> logits;
  logits.reserve(members.size());
  for (const nn::Head& member : members) logits.push_back(member({state.h, state.z, action}));
  return nn::unimix(at::stack(logits).unflatten(2, latent_shape)).flatten(2);
}

Tensor Ensemble::disagreement(const State& state, const Tensor& action) const {
  const Tensor guesses = guess(state, action);
  const Tensor variance = (guesses - guesses.mean(0)).square().mean(0);
  return (variance + kLeastVariance).sqrt().mean(1);
}

Tensor Ensemble::loss(const State& posterior, const Tensor& actions, const Tensor& first) const {
  const int64_t rows = first.size(1);
  const State now = posterior.detach();
  const Tensor next = now.z.dense().roll(-rows, 0);
  const Tensor counts = first.roll(-1, 0).flatten().logical_not().to(at::kFloat);
  counts.slice(0, -rows).zero_();  // The last step has no successor.
  const Tensor errors =
      (guess(now, actions.flatten(0, 1)) - next).square().sum(at::IntArrayRef{0, 2});
  return (counts * errors).mean() / nn::average_over_learners(counts.mean()).clamp_min(1e-12);
}

Tensor curiosity_bonus(const Tensor& disagreement, double scale) {
  return scale * (disagreement - nn::average_over_learners(disagreement.detach().mean()));
}

}  // namespace reverie::dreamer

#include "agents/dreamer/action_critic.h"

#include "nn/runtime/device.h"

namespace reverie::dreamer {
namespace {

constexpr int kHeads = 2;
constexpr float kLeastReturnDeviation = 1e-6F;

}  // namespace

ActionCritic::ActionCritic(nn::MlpShape shape, int64_t action_width, nn::Initializer& init)
    : mean(init.constant({}, 0).detach()),
      deviation(init.constant({}, kLeastReturnDeviation).detach()) {
  shape.inputs += action_width;
  for (int i = 0; i < kHeads; ++i) {
    heads.push_back(nn::Head::silent(shape, 1, init));
    slow_heads.push_back(nn::frozen_copy(heads.back()));
  }
}

Tensor ActionCritic::value(const Tensor& features, const Tensor& action, double caution) const {
  const Tensor first = action_value(slow_heads[0], features, action);
  const Tensor second = action_value(slow_heads[1], features, action);
  return mean + deviation * (first + second - caution * (first - second).abs()) / 2;
}

Tensor ActionCritic::standardize(const Tensor& returns, const Tensor& counts, double share) const {
  const Tensor errors = returns - mean;
  const Tensor sums = nn::average_over_learners(
      at::stack({counts.sum(), (counts * errors).sum(), (counts * errors.square()).sum()}));
  // An empty or non-finite batch leaves the statistics unchanged.
  const Tensor moments = sums.slice(0, 1) / sums[0];
  const Tensor is_sound = moments.isfinite().all();
  const Tensor shift = at::where(is_sound, share * moments[0], 0);
  const Tensor variance = deviation.square().lerp(moments[1], share) - shift.square();
  const Tensor next =
      at::where(is_sound, variance.relu().sqrt().clamp_min(kLeastReturnDeviation), deviation);

  const Tensor ratio = deviation / next;
  for (const auto* group : {&heads, &slow_heads}) {
    for (const nn::Head& head : *group) {
      head.out.weight.value.detach().mul_(ratio);
      head.out.bias.value.detach().mul_(ratio)[0].sub_(shift / next);
    }
  }
  mean.add_(shift);
  deviation.copy_(next);
  return (returns - mean) / deviation;
}

// A discrete action is an input of the head, like a continuous one, instead of selecting one of
// several outputs. The action can then shift the state that the layers see, as it does in the
// environment.
Tensor action_value(const nn::Head& head, const nn::Input& features, const Tensor& action) {
  return head({features, action}).squeeze(1);
}

Tensor choice_values(const nn::Head& head, const Tensor& features, const Tensor& action,
                     const ActionLayout& layout) {
  const c10::NoGradGuard no_gradients;
  const int64_t choices = layout.choices();
  const Tensor tried = action.repeat({choices, 1, 1});  // [choices, N, A]
  for (int64_t at = 0; const int64_t count : layout.classes()) {
    const Tensor field = tried.narrow(0, at, count).narrow(2, at, count);
    field.zero_().diagonal(0, 0, 2).fill_(1);
    at += count;
  }
  nn::Premultiplied seen = head.mlp.blocks[0].premultiply(features, 1)[0];
  seen.product = seen.product.repeat({choices, 1});
  return action_value(head, seen, tried.flatten(0, 1)).view({choices, -1}).t();
}

}  // namespace reverie::dreamer

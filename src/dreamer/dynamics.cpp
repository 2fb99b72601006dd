#include "dreamer/dynamics.h"

namespace reverie::dreamer {
namespace {

/// `start` in the rows that `first`, [N, 1], marks, and `state` in the others.
State restart(const State& state, const State& start, const Tensor& first) {
  const Tensor& probs = state.z.probs;
  return {.h = at::where(first, start.h, state.h),
          .z = {.classes = at::where(first, start.z.classes, state.z.classes),
                .class_count = start.z.class_count,
                .probs = probs.defined() ? probs.masked_fill(first.unsqueeze(-1), 0) : probs}};
}

std::variant<DenseCore, BlockCore> core_for(int64_t action_width, const ModelSize& size,
                                            nn::Initializer& init) {
  if (size.recipe.block_gru) return BlockCore(action_width, size, init);
  return DenseCore(action_width, size, init);
}

}  // namespace

Dynamics::Dynamics(int64_t embedding_width, int64_t action_width, const ModelSize& size,
                   nn::Initializer& init)
    : latent_shape({size.categoricals, size.classes}),
      recurrent_units(size.recurrent_units),
      bounds_actions(size.bounds_actions),
      core(core_for(action_width, size, init)),
      prior({.inputs = size.recurrent_units,
             .units = size.dense_units,
             .layers = size.recipe.shallow_heads ? 2 : 1},
            size.latent_width(), init),
      posterior({.inputs = embedding_width + size.recurrent_units,
                 .units = size.dense_units,
                 .layers = 1},
                size.latent_width(), init) {}

State Dynamics::start() const {
  if (const auto* const learned = std::get_if<DenseCore>(&core)) {
    const Tensor h = learned->initial_h.tanh().unsqueeze(0);
    return {.h = h, .z = nn::mode(prior_logits(h))};
  }
  return {.h = at::zeros({1, recurrent_units}, nn::floats()),
          .z = {.classes = at::full({1, latent_shape[0]}, -1, nn::floats().dtype(at::kLong)),
                .class_count = latent_shape[1]}};
}

Tensor Dynamics::within_bounds(const Tensor& action) const {
  return bounds_actions ? action / action.detach().abs().clamp_min(1) : action;
}

Tensor Dynamics::advance(const State& state, const Tensor& action) const {
  return std::visit([&](const auto& step) { return step(state, action); }, core);
}

State Dynamics::observe(const std::optional<State>& state, const Evidence& evidence,
                        const Tensor& uniform) const {
  const int64_t steps = evidence.first.size(0);
  const Tensor first = evidence.first.unsqueeze(-1);
  const Tensor actions = within_bounds(evidence.previous_actions).masked_fill(first, 0);
  const auto embeddings = posterior.mlp.blocks[0].premultiply(evidence.embeddings, steps);
  const State fresh = start();

  std::vector<State> states;
  for (int64_t t = 0; t < steps; ++t) {
    const State before = restart(t > 0 ? states.back() : state.value_or(fresh), fresh, first[t]);
    const Tensor h = advance(before, actions[t]);
    const Tensor logits = posterior({embeddings[t], h}).unflatten(1, latent_shape);
    states.push_back({.h = h, .z = nn::sample(logits, uniform[t])});
  }
  return cat(states);
}

State Dynamics::imagine(const State& state, const Tensor& action, const Tensor& uniform) const {
  const Tensor h = advance(state, within_bounds(action));
  const nn::OneHot z = nn::sample(prior_logits(h), uniform);
  // Probabilities are most of a dream's memory, and only a gradient needs them.
  return {.h = h, .z = z.probs.requires_grad() ? z : z.detach()};
}

}  // namespace reverie::dreamer

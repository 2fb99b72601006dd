#include "agents/dreamer/rssm.h"

#include "nn/ops/restart.h"

namespace reverie::dreamer {
namespace {

std::variant<DenseCore, BlockCore> core_for(int64_t action_width, const ModelSize& size,
                                            nn::Initializer& init) {
  if (size.recipe.block_gru) return BlockCore(action_width, size, init);
  return DenseCore(action_width, size, init);
}

}  // namespace

Rssm::Rssm(int64_t embedding_width, int64_t action_width, const ModelSize& size,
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

State Rssm::start() const {
  if (const auto* const learned = std::get_if<DenseCore>(&core)) {
    const Tensor h = learned->initial_h.tanh().unsqueeze(0);
    return {.h = h, .z = nn::mode(prior_logits(h))};
  }
  return {.h = at::zeros({1, recurrent_units}, nn::floats()),
          .z = {.classes = at::full({1, latent_shape[0]}, -1, nn::floats().dtype(at::kLong)),
                .class_count = latent_shape[1]}};
}

Tensor Rssm::within_bounds(const Tensor& action) const {
  return bounds_actions ? action / action.detach().abs().clamp_min(1) : action;
}

Tensor Rssm::embed(const Tensor& action) const {
  return std::visit([&](const auto& step) { return step.embed(action); }, core);
}

Tensor Rssm::advance(const State& state, const Tensor& embedded_action) const {
  return std::visit([&](const auto& step) { return step(state, embedded_action); }, core);
}

State Rssm::observe(const std::optional<State>& state, const ObserveInputs& observed,
                    const Tensor& uniform) const {
  // Work that does not depend on the state is done for all steps at once, before the loop.
  const Tensor& first = observed.first;
  const int64_t steps = first.size(0);
  const Tensor taken = within_bounds(observed.previous_actions).masked_fill(first.unsqueeze(-1), 0);
  const std::vector<Tensor> actions = embed(taken.flatten(0, 1)).chunk(steps);
  const auto embeddings = posterior.mlp.blocks[0].premultiply(observed.embeddings, steps);
  const State fresh = start();
  const nn::Restart restart(fresh.h, fresh.z);

  std::vector<State> states;
  for (int64_t t = 0; t < steps; ++t) {
    const State last = t > 0 ? states.back() : state.value_or(fresh);
    const auto [last_h, last_z] = restart(first[t], last.h, last.z);
    const Tensor h = advance({.h = last_h, .z = last_z}, actions[t]);
    const Tensor logits = posterior.logits({embeddings[t], h}).unflatten(1, latent_shape);
    states.push_back(
        {.h = h, .z = uniform.defined() ? nn::sample(logits, uniform[t]) : nn::mode(logits)});
  }
  return cat(states);
}

State Rssm::imagine(const State& state, const Tensor& action, const Tensor& uniform) const {
  const Tensor h = advance(state, embed(within_bounds(action)));
  return {.h = h, .z = nn::sample(prior_logits(h), uniform).lean()};
}

}  // namespace reverie::dreamer

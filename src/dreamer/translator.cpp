#include "dreamer/translator.h"

namespace reverie::dreamer {
namespace {

Tensor only_tensor(const Arrays& arrays) { return nn::to_tensor(arrays.begin()->second); }

}  // namespace

Translator::Translator(const Spaces& spaces, const Config& config)
    : scale_(only_field(spaces.observation), config),
      action_(only_field(spaces.action)),
      action_key_(spaces.action.begin()->first),
      categoricals_(config.sizes().categoricals) {}

Tensor Translator::observations(const Arrays& arrays) const {
  return scale_.to_model(only_tensor(arrays));
}

Sequences Translator::sequences(const Batch& batch) const {
  const Tensor first = nn::to_tensor(batch.first).view({batch.steps, batch.rows});
  first[0].fill_(true);
  return {.observations = observations(batch.observation),
          .actions = within_bounds(actions(batch.action)).view({batch.steps, batch.rows, -1}),
          .rewards = nn::to_tensor(batch.reward),
          .continues = nn::to_tensor(batch.terminal).logical_not().to(at::kFloat),
          .first = first};
}

Tensor Translator::actions(const Arrays& arrays) const {
  const Tensor stored = only_tensor(arrays);
  return action_.is_discrete() ? nn::one_hot(stored, action_.classes) : stored;
}

Arrays Translator::to_arrays(const Tensor& actions) const {
  return {{action_key_, nn::to_array(action_.is_discrete() ? actions.argmax(-1) : actions)}};
}

Tensor Translator::latent_noise(uint64_t seed, int64_t steps, int64_t rows) const {
  return nn::to_tensor(uniform_noise(seed, steps, rows, categoricals_));
}

Tensor Translator::action_noise(uint64_t seed, int64_t steps, int64_t rows) const {
  return nn::to_tensor(action_.is_discrete() ? uniform_noise(seed, steps, rows, 1)
                                             : normal_noise(seed, steps, rows, action_.width()));
}

UpdateNoise Translator::update_noise(uint64_t seed, const Batch& batch, int64_t horizon) const {
  // A dream's noise is keyed by the batch row that it starts from.
  const int64_t steps = horizon * batch.steps;
  const Shape shape = {horizon, batch.steps * batch.rows, -1};
  return {
      .posterior = latent_noise(derive(seed, Purpose::kPosterior), batch.steps, batch.rows),
      .dream = {
          .actions = action_noise(derive(seed, Purpose::kActions), steps, batch.rows).view(shape),
          .latents = latent_noise(derive(seed, Purpose::kPrior), steps, batch.rows).view(shape)}};
}

}  // namespace reverie::dreamer

#include "agents/dreamer/preprocessor.h"

namespace reverie::dreamer {
namespace {

nn::Statistics statistics_of(const Config& config) {
  if (!config.standardize_obs) return nn::Statistics::kNone;
  return config.dreams() ? nn::Statistics::kFixed : nn::Statistics::kRunning;
}

}  // namespace

Preprocessor::Preprocessor(const Spaces& spaces, const Config& config)
    : scale_(spaces.observation, config.scaling(), statistics_of(config)),
      actions_(spaces.action),
      categoricals_(config.sizes().categoricals),
      is_curious_(config.use_curiosity) {}

Sequences Preprocessor::sequences(const Batch& batch) const {
  Sequences data = unseen_sequences(batch);
  data.observations = scale_.to_model(batch.observation);
  return data;
}

Sequences Preprocessor::unseen_sequences(const Batch& batch) const {
  const Tensor first = nn::to_tensor(batch.first).view({batch.steps, batch.rows});
  const bool has_context = !batch.previous_action.empty();
  if (!has_context) first[0].fill_(true);
  return {.actions = actions_.to_vector(batch.action).view({batch.steps, batch.rows, -1}),
          .rewards = nn::to_tensor(batch.reward),
          .continues = nn::to_tensor(batch.terminal).logical_not().to(at::kFloat),
          .first = first,
          .imitation = batch.imitation.size() > 0 ? nn::to_tensor(batch.imitation) : Tensor(),
          .previous_state = has_context ? nn::to_tensor(batch.previous_state) : Tensor(),
          .previous_action = has_context ? actions_.to_vector(batch.previous_action) : Tensor()};
}

Tensor Preprocessor::latent_noise(uint64_t seed, int64_t steps, int64_t rows,
                                  int64_t first_row) const {
  return nn::to_tensor(
      uniform_rows(seed, steps, {.first = first_row, .count = rows}, categoricals_));
}

Tensor Preprocessor::action_noise(uint64_t seed, int64_t steps, int64_t rows,
                                  int64_t first_row) const {
  const Array uniform = uniform_rows(seed, steps, {.first = first_row, .count = rows},
                                     std::ssize(actions_.classes()));
  // Uniform and normal noise come from the same counters, so an action that uses both needs two
  // seeds.
  const uint64_t normal_seed = actions_.choices() > 0 ? derive(seed, 1) : seed;
  const Array normal =
      normal_rows(normal_seed, steps, {.first = first_row, .count = rows}, actions_.values());
  return nn::join({nn::to_tensor(uniform), nn::to_tensor(normal)});
}

Noise Preprocessor::update_noise(const Batch& batch, int64_t learner, uint64_t seed,
                                 int64_t horizon) const {
  const int64_t rows = batch.rows;
  const int64_t first = learner * rows;
  // An imagined rollout's noise is keyed by the sequence that the rollout starts from. Without
  // imagination, the actor samples twice at each step: once for the critic's target, and once for
  // its own loss.
  const int64_t choices = horizon == 0 ? 2 : horizon + (is_curious_ ? 1 : 0);
  const int64_t dreams = batch.steps * rows;
  return {.posterior = latent_noise(derive(seed, Purpose::kPosterior), batch.steps, rows, first),
          .dreams = {.actions = action_noise(derive(seed, Purpose::kActions), choices * batch.steps,
                                             rows, first)
                                    .view({choices, dreams, -1}),
                     .latents = latent_noise(derive(seed, Purpose::kPrior), horizon * batch.steps,
                                             rows, first)
                                    .view({horizon, dreams, categoricals_})}};
}

}  // namespace reverie::dreamer

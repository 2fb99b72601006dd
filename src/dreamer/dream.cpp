#include "dreamer/dream.h"

#include <array>

#include "core/errors.h"

namespace reverie::dreamer {
namespace {

/// The state and the action that the dream starts with.
std::pair<State, Tensor> burn_in(const WorldModel& world, const Translator& translator,
                                 const Batch& batch, const DreamOptions& options) {
  const int64_t steps = options.burn_in;
  const int64_t rows = batch.rows;
  if (steps == 0) {
    return {cat(std::vector(rows, world.dynamics.start())),
            at::zeros({rows, translator.action_field().width()})};
  }
  const Sequences all = translator.sequences(batch);
  const Sequences seen{.observations = all.observations.slice(0, 0, steps * rows),
                       .actions = all.actions.slice(0, 0, steps),
                       .first = all.first.slice(0, 0, steps)};
  const uint64_t seed = derive(options.seed, Purpose::kPosterior);
  const State states = world.observe(seen, translator.latent_noise(seed, steps, rows));
  const auto last = [&](const Tensor& x) { return x.narrow(0, (steps - 1) * rows, rows); };
  return {{.h = last(states.h),
           .z = {.classes = last(states.z.classes), .class_count = states.z.class_count}},
          last(translator.actions(batch.action))};
}

/// [steps, rows, A], uniform over the agent's actions.
Tensor random_actions(const Field& action, uint64_t seed, int64_t steps, int64_t rows) {
  const Tensor uniform = nn::to_tensor(uniform_noise(seed, steps, rows, action.width()));
  return action.is_discrete() ? nn::one_hot(uniform.argmax(-1), action.classes) : 2 * uniform - 1;
}

}  // namespace

Arrays dream_with_burn_in(const Networks& networks, const Translator& translator,
                          const Batch& batch, const DreamOptions& options) {
  const bool replays = options.actions == DreamActions::kReplayed;
  const int64_t horizon = options.horizon;
  const int64_t rows = batch.rows;
  if (const int64_t needed = options.burn_in + (replays ? horizon : 0); batch.steps < needed) {
    throw InputError("this dream needs {} steps of experience, but got {}", needed, batch.steps);
  }
  const c10::NoGradGuard no_gradients;
  const WorldModel& world = networks.world_model;
  const Field& field = translator.action_field();

  const uint64_t seed = derive(options.seed, Purpose::kActions);
  const Tensor action_noise = translator.action_noise(seed, horizon, rows);
  const Tensor latent_noise =
      translator.latent_noise(derive(options.seed, Purpose::kPrior), horizon, rows);
  const Tensor given =
      replays
          ? translator.actions(batch.action).view({batch.steps, rows, -1}).slice(0, options.burn_in)
          : random_actions(field, seed, horizon, rows);

  const auto [start, start_action] = burn_in(world, translator, batch, options);
  std::vector<State> states = {start};
  std::vector<Tensor> actions = {start_action};
  for (int64_t j = 0; j < horizon; ++j) {
    states.push_back(world.dynamics.imagine(states[j], within_bounds(actions[j]), latent_noise[j]));
    actions.push_back(options.actions == DreamActions::kActor
                          ? networks.actor.sample(states.back(), action_noise[j]).action
                          : given[j]);
  }

  const State all = cat(states);
  const std::string mode =
      std::array{"dreamed", "sampled", "random"}.at(static_cast<size_t>(options.actions));
  nn::NamedTensors outputs = {
      {"h_states", all.h},
      {"z_states_prior", nn::one_hot(all.z.classes, all.z.class_count)},
      {"observations_dreamed", translator.scale().from_model(world.decoder(all.features()))},
      {"rewards_dreamed", world.predict_reward(all)},
      {"continues_dreamed", world.continue_logit(all) > 0},
      {"values_dreamed", nn::symexp(nn::twohot_mean(networks.critic(all.features())))},
      {"actions_" + mode, at::cat(actions)}};
  if (field.is_discrete()) outputs["actions_ints_" + mode] = at::cat(actions).argmax(-1);

  Arrays arrays;
  for (const auto& [name, tensor] : outputs) {
    arrays[name + "_t0_to_H_BxT"] = nn::to_array(tensor.unflatten(0, {horizon + 1, rows}));
  }
  return arrays;
}

}  // namespace reverie::dreamer

#include "agents/dreamer/dream.h"

#include <array>

#include "base/errors.h"

namespace reverie::dreamer {
namespace {

/// Observes the burn-in steps, and returns the state and the action that the dream starts from.
std::pair<State, Tensor> burn_in(const WorldModel& world, const Preprocessor& preprocessor,
                                 const Batch& batch, const DreamOptions& options) {
  const int64_t steps = options.burn_in;
  const int64_t rows = batch.rows;
  if (steps == 0) {
    return {cat(std::vector(rows, world.dynamics.start())),
            at::zeros({rows, preprocessor.actions().width()}, nn::floats())};
  }
  const Sequences all = preprocessor.sequences(batch);
  const Sequences seen{.observations = all.observations.first_rows(steps * rows),
                       .actions = all.actions.slice(0, 0, steps),
                       .first = all.first.slice(0, 0, steps),
                       .previous_state = all.previous_state,
                       .previous_action = all.previous_action};
  const uint64_t seed = derive(options.seed, Purpose::kPosterior);
  const State states = world.observe(seen, preprocessor.latent_noise(seed, steps, rows));
  const int64_t last = (steps - 1) * rows;
  return {states.rows(last, rows).detach(),
          preprocessor.actions().to_vector(batch.action).narrow(0, last, rows)};
}

Tensor value_of(const Networks& networks, const State& states, const Observations& decoded) {
  if (networks.dreams)
    return networks.world_model.twohot.predict(networks.critic(states.features()));
  const Tensor features = networks.direct_features(states, decoded);
  const Tensor action = networks.actor.mode({features}, decoded.mask);
  return networks.action_critic.value(features, action, /*caution=*/0);
}

/// Decodes the states, and returns the outputs under RLlib's names. If the observation has several
/// fields, each field's key is appended to the name.
nn::NamedTensors name_outputs(const Networks& networks, const Preprocessor& preprocessor,
                              const State& states, const Tensor& actions, DreamActions source) {
  const WorldModel& world = networks.world_model;
  const ActionLayout& layout = preprocessor.actions();
  const std::string mode =
      std::array{"dreamed", "sampled", "random"}.at(static_cast<size_t>(source));
  nn::NamedTensors outputs;
  const auto add = [&](const std::string& name, const Tensor& values, const std::string& key = "") {
    outputs[name + "_t0_to_H_BxT" + key] = values;
  };
  add("h_states", states.h);
  add("z_states_prior", nn::one_hot(states.z.classes, states.z.class_count));
  add("rewards_dreamed", world.predict_reward(states));
  add("continues_dreamed", world.continue_logit(states) > 0);
  add("actions_" + mode, actions);
  if (std::vector<Tensor> picks = layout.split(actions); !picks.empty()) {
    for (Tensor& pick : picks) pick = pick.argmax(-1, /*keepdim=*/true);
    add("actions_ints_" + mode, nn::join(picks).squeeze(1));
  }
  Observations decoded = world.decoder(states.features());
  decoded.mask = world.predict_mask(states, layout);
  add("values_dreamed", value_of(networks, states, decoded));
  const nn::ObservationScale& scale = preprocessor.scale();
  for (const auto& [key, values] : scale.from_model(decoded)) {
    add("observations_dreamed", values, scale.space().size() > 1 ? "/" + key : "");
  }
  return outputs;
}

}  // namespace

Arrays reconstruction(const Networks& networks, const Preprocessor& preprocessor,
                      const Batch& batch) {
  const c10::NoGradGuard no_gradients;
  const Sequences data = preprocessor.sequences(batch);
  const State states =
      networks.world_model.observe(data, preprocessor.latent_noise(0, batch.steps, batch.rows));
  return nn::to_arrays(name_outputs(networks, preprocessor, states, data.actions.flatten(0, 1),
                                    DreamActions::kReplayed));
}

Arrays dream_with_burn_in(const Networks& networks, const Preprocessor& preprocessor,
                          const Batch& batch, const DreamOptions& options) {
  const bool replays = options.actions == DreamActions::kReplayed;
  const int64_t horizon = options.horizon;
  const int64_t rows = batch.rows;
  if (const int64_t needed = options.burn_in + (replays ? horizon : 0); batch.steps < needed) {
    throw InputError(
        "this dream needs {} steps of experience, but the batch has {}; give a longer batch, or "
        "shorten the burn-in or the replayed horizon",
        needed, batch.steps);
  }
  const c10::NoGradGuard no_gradients;
  const WorldModel& world = networks.world_model;
  const ActionLayout& layout = preprocessor.actions();

  const uint64_t seed = derive(options.seed, Purpose::kActions);
  const Tensor action_noise = preprocessor.action_noise(seed, horizon, rows);
  const Tensor uniform = nn::to_tensor(uniform_noise(seed, horizon, rows, layout.width()));
  const Tensor latent_noise =
      preprocessor.latent_noise(derive(options.seed, Purpose::kPrior), horizon, rows);
  const Tensor replayed = layout.to_vector(batch.action);
  const auto choose = [&](const State& state, int64_t j) {
    if (replays) return replayed.narrow(0, (options.burn_in + j) * rows, rows);
    const Tensor mask = world.predict_mask(state, layout);
    if (options.actions == DreamActions::kRandom) return layout.random(uniform[j], mask);
    const Observations seen = networks.dreams ? Observations() : world.decoder(state.features());
    return networks.actor.sample(networks.actor_inputs(state, seen), action_noise[j], mask).action;
  };

  const auto [start, start_action] = burn_in(world, preprocessor, batch, options);
  std::vector<State> states = {start};
  std::vector<Tensor> actions = {start_action};
  for (int64_t j = 0; j < horizon; ++j) {
    states.push_back(world.dynamics.imagine(states[j], actions[j], latent_noise[j]));
    actions.push_back(choose(states.back(), j));
  }

  nn::NamedTensors outputs =
      name_outputs(networks, preprocessor, cat(states), at::cat(actions), options.actions);
  for (auto& [name, values] : outputs) values = values.unflatten(0, {horizon + 1, rows});
  return nn::to_arrays(outputs);
}

}  // namespace reverie::dreamer

#include "agents/dreamer/policy.h"

namespace reverie::dreamer {

PolicyMemory::PolicyMemory(const Networks& networks, const nn::Backend& backend, int64_t rows)
    : action(at::zeros({rows, networks.actor.layout.width()}, nn::floats())),
      graph(backend.device) {
  const Rssm& dynamics = networks.world_model.dynamics;
  state = {
      .h = at::zeros({rows, dynamics.recurrent_units}, nn::floats()),
      .z = {.classes = at::zeros({rows, dynamics.latent_shape[0]}, nn::floats().dtype(at::kLong)),
            .class_count = dynamics.latent_shape[1]}};
}

DreamerPolicy::DreamerPolicy(Networks networks, Preprocessor preprocessor, nn::Backend backend,
                             const PolicyOptions& options, std::shared_ptr<PolicyMemory> memory)
    : networks_(std::move(networks)),
      preprocessor_(std::move(preprocessor)),
      backend_(std::move(backend)),
      options_(options),
      memory_(std::move(memory)) {}

Arrays DreamerPolicy::act(const Arrays& observation, const Array& first) {
  const nn::Backend::Scope scope(backend_);
  const c10::NoGradGuard no_gradients;
  const uint64_t seed = derive(options_.seed, steps_);
  const int64_t rows = options_.rows;
  PolicyInputs inputs{.observation = nn::to_tensors(observation),
                      .first = nn::to_tensor(first).unsqueeze(0)};
  if (options_.mode != Mode::kDeterministic)
    inputs.latent_noise = preprocessor_.latent_noise(derive(seed, Purpose::kPosterior), 1, rows);
  if (options_.mode == Mode::kExplore && collects_off_policy()) {
    inputs.exploration =
        varied_exploration(networks_.actor.layout, derive(options_.seed, Purpose::kActions), steps_,
                           {.first = options_.first_row, .count = rows});
  } else if (options_.mode == Mode::kExplore) {
    inputs.exploration.noise =
        preprocessor_.action_noise(derive(seed, Purpose::kActions), 1, rows)[0];
  }
  // A policy that joins an episode midway starts from the initial state, as does a replayed
  // sequence with no stored state.
  if (steps_++ == 0) inputs.first.fill_(true);

  if (backend_.uses_graphs) {
    if (backend_.is_gpu() && memory_->graph.is_new()) step(inputs);  // Warms up before capture.
    memory_->graph(inputs, [&](const PolicyInputs& held) { advance(held); });
  } else {
    advance(inputs);
  }
  return preprocessor_.actions().from_vector(memory_->action);
}

std::pair<State, Tensor> DreamerPolicy::step(const PolicyInputs& inputs) const {
  const WorldModel& world = networks_.world_model;
  const Actor& actor = collects_off_policy() ? networks_.fast_actor : networks_.actor;
  const Observations seen = preprocessor_.scale().to_model(inputs.observation);
  const ObserveInputs observed{.embeddings = world.encoder(seen),
                               .previous_actions = memory_->action.unsqueeze(0),
                               .first = inputs.first};
  const State state =
      world.dynamics.observe(memory_->state, observed, inputs.latent_noise).detach();
  const nn::Inputs features = networks_.actor_inputs(state, seen);
  const auto& [noise, temperature] = inputs.exploration;
  return {state, noise.defined() ? actor.sample(features, noise, seen.mask, temperature).action
                                 : actor.mode(features, seen.mask)};
}

void DreamerPolicy::advance(const PolicyInputs& inputs) const {
  const auto [state, action] = step(inputs);
  memory_->state.h.copy_(state.h);
  memory_->state.z.classes.copy_(state.z.classes);
  memory_->action.copy_(action);
}

void DreamerPolicy::replace_action(int64_t row, const Arrays& action) {
  const nn::Backend::Scope scope(backend_);
  memory_->action[row].copy_(preprocessor_.actions().to_vector(as_one_row(action))[0]);
}

Array DreamerPolicy::states() const {
  const nn::DeviceScope scope(*backend_.device);
  return steps_ > 0 ? nn::to_array(memory_->state.packed()) : Array();
}

void DreamerPolicy::serialize(const Archive& archive) {
  archive("steps", steps_);
  if (steps_ == 0) return;
  const nn::DeviceScope scope(*backend_.device);
  for (const auto& [name, tensor] : {std::pair("h", memory_->state.h),
                                     {"z", memory_->state.z.classes},
                                     {"action", memory_->action}}) {
    Array array = nn::to_array(tensor);
    archive(name, array);
    tensor.copy_(nn::to_tensor(array));
  }
}

}  // namespace reverie::dreamer

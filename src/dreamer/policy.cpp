#include "dreamer/policy.h"

namespace reverie::dreamer {

DreamerPolicy::DreamerPolicy(Networks networks, Translator translator, nn::Backend backend,
                             const PolicyOptions& options)
    : networks_(std::move(networks)),
      translator_(std::move(translator)),
      backend_(std::move(backend)),
      options_(options),
      action_(at::zeros({options.rows, translator_.actions().width()}, nn::floats())) {}

Arrays DreamerPolicy::act(const Arrays& observation, const Array& first) {
  const nn::Backend::Scope scope(backend_);
  const c10::NoGradGuard no_gradients;
  const WorldModel& world = networks_.world_model;
  const uint64_t seed = derive(options_.seed, steps_++);
  const int64_t rows = options_.rows;

  const Observations seen = translator_.scale().to_model(observation);
  // A policy that joins an episode under way starts afresh, as a replayed row does.
  const Evidence evidence{.embeddings = world.encoder(seen),
                          .previous_actions = action_.unsqueeze(0),
                          .first = state_
                                       ? nn::to_tensor(first).unsqueeze(0)
                                       : at::full({1, rows}, true, nn::floats().dtype(at::kBool))};
  const Tensor uniform = translator_.latent_noise(derive(seed, Purpose::kPosterior), 1, rows);
  const State state = world.dynamics.observe(state_, evidence, uniform).detach();
  state_ = state;

  if (options_.explore) {
    const Tensor noise = translator_.action_noise(derive(seed, Purpose::kActions), 1, rows);
    action_ = networks_.actor.sample(state, noise[0], seen.mask).action;
  } else {
    action_ = networks_.actor.mode(state, seen.mask);
  }
  return translator_.actions().from_vector(action_);
}

Array DreamerPolicy::states() const {
  const nn::DeviceScope scope(*backend_.device);
  return state_ ? nn::to_array(state_->packed()) : Array();
}

void DreamerPolicy::keep(const Archive& archive) {
  archive("steps", steps_);
  if (steps_ == 0) return;
  const nn::DeviceScope scope(*backend_.device);
  if (!state_)
    state_ = cat(std::vector(options_.rows, networks_.world_model.dynamics.start().detach()));
  for (const auto& [name, tensor] :
       {std::pair("h", &state_->h), {"z", &state_->z.classes}, {"action", &action_}}) {
    Array array = nn::to_array(*tensor);
    archive(name, array);
    *tensor = nn::to_tensor(array);
  }
}

}  // namespace reverie::dreamer

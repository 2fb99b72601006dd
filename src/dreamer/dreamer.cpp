#include "dreamer/dreamer.h"

#include "dreamer/cost.h"
#include "dreamer/dream.h"
#include "dreamer/policy.h"

namespace reverie::dreamer {
namespace {

/// Curiosity may be turned on or off in a trained agent: an ensemble that is not stored stays as it
/// is, and one that is not wanted is passed over.
nn::NamedTensors matching(nn::NamedTensors own, const Arrays& stored) {
  const auto in_ensemble = [](const auto& entry) { return entry.first.starts_with("ensemble."); };
  if (std::ranges::none_of(stored, in_ensemble)) std::erase_if(own, in_ensemble);
  if (std::ranges::any_of(own, in_ensemble)) return own;
  for (const auto& entry : stored) {
    if (in_ensemble(entry)) own[entry.first] = nn::to_tensor(entry.second);
  }
  return own;
}

class Dreamer final : public Agent {
 public:
  Dreamer(const Spaces& spaces, const Config& config, const nn::Backend& backend)
      : backend_(backend),
        horizon_(config.horizon),
        gamma_(config.gamma),
        seed_(derive(config.seed, Purpose::kUpdates)),
        translator_(spaces, config),
        networks_(spaces, config.sizes(), nn::Initializer(derive(config.seed, Purpose::kWeights))),
        learner_(networks_, config),
        updater_(backend, config, /*is_small=*/capture_bytes(spaces, config).has_value()) {}

  std::unique_ptr<LivePolicy> policy(const PolicyOptions& options) const override {
    const nn::DeviceScope scope(*backend_.device);
    return std::make_unique<DreamerPolicy>(networks_, translator_, backend_, options);
  }

  void calibrate(const Typical& typical) override {
    const nn::DeviceScope scope(*backend_.device);
    translator_.scale().calibrate(typical.observation);
  }

  void update(const Batch& batch, int64_t env_steps) override {
    const nn::Backend::Scope scope(backend_);
    const int64_t learner = backend_.device->team().rank();
    learner_.set_learning_rates(env_steps);
    updater_(translator_.lesson(batch, learner, derive(seed_, updates_++), horizon_),
             [&](const Lesson& lesson) { learner_.update(lesson); });
  }

  double loss(const Batch& batch) const override {
    const nn::Backend::Scope scope(backend_);
    const c10::NoGradGuard no_gradients;
    const WorldModel& world = networks_.world_model;
    const Sequences data = translator_.sequences(batch);
    const State posterior =
        world.observe(data, translator_.latent_noise(seed_, batch.steps, batch.rows));
    return world.loss(data, posterior, gamma_).total().item<double>();
  }

  Scalars metrics() const override {
    const nn::DeviceScope scope(*backend_.device);
    return learner_.metrics();
  }

  Arrays details() const override {
    const nn::DeviceScope scope(*backend_.device);
    return learner_.details();
  }

  Array states() const override {
    const nn::DeviceScope scope(*backend_.device);
    return nn::to_array(learner_.posterior().packed());
  }

  int64_t skipped_in_a_row() const override {
    const nn::DeviceScope scope(*backend_.device);
    return learner_.skipped_in_a_row();
  }

  Arrays reconstruct(const Batch& batch) const override {
    const nn::Backend::Scope scope(backend_);
    return reconstruction(networks_, translator_, batch);
  }

  Arrays dream(const Batch& batch, const DreamOptions& options) const override {
    const nn::Backend::Scope scope(backend_);
    return dream_with_burn_in(networks_, translator_, batch, options);
  }

  Arrays weights() const override {
    const nn::DeviceScope scope(*backend_.device);
    return nn::to_arrays(state());
  }

  void load_weights(const Arrays& weights) override {
    const nn::DeviceScope scope(*backend_.device);
    nn::assign(matching(state(), weights), weights);
  }

  Arrays optimizer_state() const override {
    const nn::DeviceScope scope(*backend_.device);
    return nn::to_arrays(learner_.optimizer_state());
  }

  void load_optimizer_state(const Arrays& state) override {
    const nn::DeviceScope scope(*backend_.device);
    nn::restore_optimizers(matching(learner_.optimizer_state(), state), state);
    const auto count = [&](const char* name) { return state.at(name).values<int64_t>()[0]; };
    updates_ = count("world_model.steps") + count("world_model.skipped_steps");
  }

 private:
  nn::NamedTensors state() const {
    nn::NamedTensors state = nn::parameters(networks_);
    state.merge(translator_.scale().state());
    state["return_percentiles"] = learner_.return_scale().percentiles();
    return state;
  }

  nn::Backend backend_;
  int64_t horizon_;
  double gamma_;
  uint64_t seed_;
  uint64_t updates_ = 0;
  Translator translator_;
  Networks networks_;
  Learner learner_;
  nn::Updater<Lesson> updater_;
};

}  // namespace

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device) {
  const nn::Backend backend{.device = std::move(device),
                            .kernels = nn::kernels_named(config.kernels)};
  const nn::DeviceScope scope(*backend.device);
  return std::make_unique<Dreamer>(spaces, config, backend);
}

ParameterCounts count_parameters(const Spaces& spaces, const Config& config) {
  const Networks networks(spaces, config.sizes(), nn::Initializer::shapes_only());
  return {.world_model = nn::parameter_count(networks.world_model),
          .actor = nn::parameter_count(networks.actor),
          .critic = nn::parameter_count(networks.critic),
          .ensemble = nn::parameter_count(networks.ensemble)};
}

}  // namespace reverie::dreamer

#include "dreamer/dreamer.h"

#include "dreamer/dream.h"
#include "dreamer/policy.h"

namespace reverie::dreamer {
namespace {

class Dreamer final : public Agent {
 public:
  Dreamer(const Spaces& spaces, const Config& config)
      : kernels_(nn::kernels_named(config.kernels)),
        horizon_(config.horizon),
        seed_(derive(config.seed, Purpose::kUpdates)),
        translator_(spaces, config),
        networks_(spaces, config.sizes(), nn::Initializer(derive(config.seed, Purpose::kWeights))),
        learner_(networks_, config) {}

  std::unique_ptr<Policy> policy(const PolicyOptions& options) const override {
    return std::make_unique<DreamerPolicy>(networks_, translator_, kernels_, options);
  }

  void calibrate(const Batch& typical) override {
    translator_.scale().calibrate(typical.observation);
  }

  void update(const Batch& batch, int64_t env_steps) override {
    const nn::KernelScope scope(kernels_);
    const UpdateNoise noise = translator_.update_noise(derive(seed_, updates_++), batch, horizon_);
    learner_.update(translator_.sequences(batch), noise, env_steps);
  }

  double loss(const Batch& batch) const override {
    const nn::KernelScope scope(kernels_);
    const c10::NoGradGuard no_gradients;
    const WorldModel& world = networks_.world_model;
    const Sequences data = translator_.sequences(batch);
    const State posterior =
        world.observe(data, translator_.latent_noise(seed_, batch.steps, batch.rows));
    return world.loss(data, posterior).total().item<double>();
  }

  Scalars metrics() const override { return learner_.metrics(); }

  Arrays details() const override { return learner_.details(); }
  int64_t skipped_steps() const override { return learner_.skipped_steps(); }

  Arrays reconstruct(const Batch& batch) const override {
    const nn::KernelScope scope(kernels_);
    return reconstruction(networks_, translator_, batch);
  }

  Arrays dream(const Batch& batch, const DreamOptions& options) const override {
    const nn::KernelScope scope(kernels_);
    return dream_with_burn_in(networks_, translator_, batch, options);
  }

  Arrays weights() const override { return nn::to_arrays(state()); }
  void load_weights(const Arrays& weights) override { nn::assign(state(), weights); }
  Arrays optimizer_state() const override { return nn::to_arrays(learner_.optimizer_state()); }

  void load_optimizer_state(const Arrays& state) override {
    nn::assign(learner_.optimizer_state(), state);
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

  nn::Kernels kernels_;
  int64_t horizon_;
  uint64_t seed_;
  uint64_t updates_ = 0;
  Translator translator_;
  Networks networks_;
  Learner learner_;
};

}  // namespace

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config) {
  return std::make_unique<Dreamer>(spaces, config);
}

ParameterCounts count_parameters(const Spaces& spaces, const Config& config) {
  const Networks networks(spaces, config.sizes(), nn::Initializer::shapes_only());
  return {.world_model = nn::parameter_count(networks.world_model),
          .actor = nn::parameter_count(networks.actor),
          .critic = nn::parameter_count(networks.critic)};
}

}  // namespace reverie::dreamer

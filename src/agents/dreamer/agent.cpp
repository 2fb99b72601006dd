#include "agents/dreamer/agent.h"

#include <fmt/format.h>

#include "agents/dreamer/dream.h"
#include "agents/dreamer/policy.h"

namespace reverie::dreamer {
namespace {

/// Returns the tensors to load `stored` into. Training may continue with or without curiosity, and
/// with or without recorded data, so the ensemble and the behaviour model are optional. If one of
/// them is missing from `stored`, it keeps its current values. If one is stored but not needed, it
/// is ignored.
nn::NamedTensors matching(nn::NamedTensors own, const Arrays& stored) {
  for (const std::string_view network : {"ensemble.", "behavior."}) {
    const auto is_in = [&](const auto& entry) { return entry.first.starts_with(network); };
    if (std::ranges::none_of(stored, is_in)) std::erase_if(own, is_in);
    if (std::ranges::any_of(own, is_in)) continue;
    for (const auto& entry : stored) {
      if (is_in(entry)) own[entry.first] = nn::to_tensor(entry.second);
    }
  }
  return own;
}

/// The inputs of an update, with unscaled observations. Scaling happens inside the captured graph,
/// so that the threads share that work too.
struct RawInputs {
  nn::NamedTensors observation;
  UpdateInputs rest;

  void parts(auto&& part) {
    for (auto& [key, values] : observation) part("observation." + key, values);
    rest.parts(part);
  }
};

class Dreamer final : public Agent {
 public:
  Dreamer(const Spaces& spaces, const Config& config, const nn::Backend& backend)
      : backend_(backend),
        horizon_(config.horizon),
        gamma_(config.gamma),
        seed_(derive(config.seed, Purpose::kUpdates)),
        preprocessor_(spaces, config),
        networks_(spaces, config.sizes(), nn::Initializer(derive(config.seed, Purpose::kWeights))),
        learner_(networks_, spaces, config),
        updater_(backend, config, /*captures_on_cpu=*/true) {}

  std::unique_ptr<BatchPolicy> policy(const PolicyOptions& options) const override {
    const nn::DeviceScope scope(*backend_.device);
    return std::make_unique<DreamerPolicy>(networks_, preprocessor_, backend_, options,
                                           memory_for(options));
  }

  void calibrate(const CalibrationBatch& calibration) override {
    const nn::DeviceScope scope(*backend_.device);
    preprocessor_.scale().calibrate(calibration.observation);
  }

  void update(const Batch& batch, int64_t env_steps) override {
    const nn::Backend::Scope scope(backend_);
    learner_.set_learning_rates(env_steps);
    const auto learn = [&](RawInputs inputs) {
      preprocessor_.scale().follow(inputs.observation);
      inputs.rest.data.observations = preprocessor_.scale().to_model(inputs.observation);
      learner_.update(inputs.rest);
    };
    updater_({.observation = nn::to_tensors(batch.observation),
              .rest = {.data = preprocessor_.unseen_sequences(batch), .noise = take_noise(batch)}},
             learn);
    ++updates_;
    if (backend_.is_gpu()) next_noise_ = take_noise(batch);  // Draws ahead while the GPU is busy.
  }

  double loss(const Batch& batch) const override {
    const nn::Backend::Scope scope(backend_);
    const c10::NoGradGuard no_gradients;
    const WorldModel& world = networks_.world_model;
    const Sequences data = preprocessor_.sequences(batch);
    const Tensor embeddings = world.encoder(data.observations);
    const State posterior =
        world.observe(data, embeddings, preprocessor_.latent_noise(seed_, batch.steps, batch.rows));
    return world.loss(data, embeddings, posterior, gamma_).total().item<double>();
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
    return reconstruction(networks_, preprocessor_, batch);
  }

  Arrays dream(const Batch& batch, const DreamOptions& options) const override {
    const nn::Backend::Scope scope(backend_);
    return dream_with_burn_in(networks_, preprocessor_, batch, options);
  }

  Arrays weights() const override {
    const nn::DeviceScope scope(*backend_.device);
    return nn::to_arrays(state());
  }

  void load_weights(const Arrays& weights) override {
    const nn::DeviceScope scope(*backend_.device);
    nn::assign(matching(state(), weights), weights);
  }

  void copy_policy(const Agent& source) override {
    const auto& other = dynamic_cast<const Dreamer&>(source);
    const nn::Device& theirs = *other.backend_.device;
    const nn::DeviceScope scope(theirs);
    theirs.follow(*backend_.device);
    const nn::NamedTensors latest = other.policy_state();
    for (const auto& [name, own] : policy_state()) own.detach().copy_(latest.at(name).detach());
    backend_.device->follow(theirs);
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
    next_noise_.reset();
  }

 private:
  /// Returns the buffers for a new policy. An idle set is reused if there is one, so that
  /// successive evaluations share one captured graph.
  std::shared_ptr<PolicyMemory> memory_for(const PolicyOptions& options) const {
    const auto make = [&] {
      return std::make_shared<PolicyMemory>(networks_, backend_, options.rows);
    };
    if (!backend_.uses_graphs) return make();
    auto& alike = policy_memories_[{options.rows, options.mode, options.collects}];
    const auto idle = std::ranges::find_if(alike, [](auto& held) { return held.use_count() == 1; });
    return idle == alike.end() ? alike.emplace_back(make()) : *idle;
  }

  /// Returns the noise for the next update, reusing the noise that was drawn ahead if it fits.
  Noise take_noise(const Batch& batch) {
    const std::optional<Noise> drawn = std::exchange(next_noise_, std::nullopt);
    if (drawn && drawn->posterior.size(0) == batch.steps && drawn->posterior.size(1) == batch.rows)
      return *drawn;
    const int64_t learner = backend_.device->group().rank();
    return preprocessor_.update_noise(batch, learner, derive(seed_, updates_), horizon_);
  }

  /// Returns every tensor that acting reads.
  nn::NamedTensors policy_state() const {
    nn::NamedTensors state = preprocessor_.scale().state();
    state.merge(nn::parameters(networks_.world_model.encoder, "encoder"));
    state.merge(nn::parameters(networks_.world_model.dynamics, "dynamics"));
    state.merge(nn::parameters(networks_.actor, "actor"));
    state.merge(networks_.actor_parameters());
    return state;
  }

  nn::NamedTensors state() const {
    nn::NamedTensors state = nn::parameters(networks_);
    state.merge(preprocessor_.scale().state());
    state.merge(learner_.behavior_state());
    if (networks_.dreams) state["return_percentiles"] = learner_.return_scale().percentiles();
    return state;
  }

  nn::Backend backend_;
  int64_t horizon_;
  double gamma_;
  uint64_t seed_;
  uint64_t updates_ = 0;
  std::optional<Noise> next_noise_;
  Preprocessor preprocessor_;
  Networks networks_;
  Learner learner_;
  nn::GraphedUpdate<RawInputs> updater_;
  mutable std::map<std::tuple<int64_t, Mode, bool>, std::vector<std::shared_ptr<PolicyMemory>>>
      policy_memories_;
};

}  // namespace

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device) {
  const nn::Backend backend(std::move(device), config);
  const nn::DeviceScope scope(*backend.device);
  return std::make_unique<Dreamer>(spaces, config, backend);
}

ParameterCounts count_parameters(const Spaces& spaces, const Config& config) {
  const Networks networks(spaces, config.sizes(), nn::Initializer::shapes_only());
  return {.world_model = nn::parameter_count(networks.world_model),
          .actor = nn::parameter_count(networks.actor) * (learns_behavior(config) ? 2 : 1),
          .critic = networks.dreams ? nn::parameter_count(networks.critic)
                                    : nn::parameter_count(networks.action_critic.heads),
          .ensemble = nn::parameter_count(networks.ensemble)};
}

std::string describe_model(const Config& config) {
  const ModelSize size = config.sizes();
  return fmt::format("{}: {}GRU {}, MLP {}x{}, latent {}x{}{}", config.model_size,
                     size.recipe.block_gru ? "recipe 2025, block " : "", size.recurrent_units,
                     size.layers, size.dense_units, size.categoricals, size.classes,
                     size.dreams ? "" : ", no imagination");
}

}  // namespace reverie::dreamer

#include "agents/cloning/agent.h"

#include <fmt/ranges.h>

#include "agents/cloning/learner.h"
#include "nn/runtime/backend.h"

namespace reverie::cloning {
namespace {

/// All that acting needs.
struct Model {
  Network network;
  nn::ObservationScale scale;
  nn::Backend backend;
};

class ClonedPolicy final : public BatchPolicy {
 public:
  ClonedPolicy(Model model, const PolicyOptions& options)
      : model_(std::move(model)), options_(options) {}

  Arrays act(const Arrays& observation, const Array& /*first*/) override {
    const nn::Backend::Scope scope(model_.backend);
    const c10::InferenceMode no_gradients;
    const Network& network = model_.network;
    const nn::ActionLayout& layout = network.layout;
    const nn::Observations seen = model_.scale.to_model(observation);
    const ActionDistribution policy = network.distribution(network.features(seen), seen.mask);
    if (options_.mode != Mode::kExplore) return layout.from_vector(policy.mode(layout));
    const uint64_t seed = derive(options_.seed, steps_++);
    const Tensor uniform = nn::to_tensor(uniform_noise(seed, 1, options_.rows, layout.choices()));
    const Tensor normal =
        nn::to_tensor(normal_noise(derive(seed, 1), 1, options_.rows, layout.values()));
    return layout.from_vector(policy.sample(uniform[0], normal[0], layout));
  }

  void serialize(const Archive& archive) override { archive("steps", steps_); }

 private:
  Model model_;
  PolicyOptions options_;
  int64_t steps_ = 0;
};

class Cloner final : public Agent {
 public:
  Cloner(const Spaces& spaces, const Config& config, const nn::Backend& backend)
      : model_{.network =
                   Network(spaces, config, nn::Initializer(derive(config.seed, Purpose::kWeights))),
               .scale = nn::ObservationScale(
                   spaces.observation, config.scaling(),
                   config.standardize_obs ? nn::Statistics::kFixed : nn::Statistics::kNone),
               .backend = backend},
        learner_(model_.network, config),
        updater_(backend, config) {}

  std::unique_ptr<BatchPolicy> policy(const PolicyOptions& options) const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return std::make_unique<ClonedPolicy>(model_, options);
  }

  void calibrate(const CalibrationBatch& calibration) override {
    const nn::DeviceScope scope(*model_.backend.device);
    model_.scale.calibrate(calibration.observation);
    learner_.calibrate(nn::to_tensor(calibration.returns),
                       nn::to_tensor(calibration.final_discount));
  }

  void update(const Batch& batch, int64_t steps) override {
    const nn::Backend::Scope scope(model_.backend);
    learner_.set_learning_rate(steps);
    updater_(examples(batch), [&](const Examples& shown) { learner_.update(shown); });
  }

  double loss(const Batch& batch) const override {
    const nn::Backend::Scope scope(model_.backend);
    const c10::NoGradGuard no_gradients;
    return learner_.imitation_loss(examples(batch)).item<double>();
  }

  Scalars metrics() const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return learner_.metrics();
  }

  int64_t skipped_in_a_row() const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return learner_.skipped_in_a_row();
  }

  Arrays weights() const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return nn::to_arrays(state());
  }

  void load_weights(const Arrays& weights) override {
    const nn::DeviceScope scope(*model_.backend.device);
    nn::assign(state(), weights);
  }

  Arrays optimizer_state() const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return nn::to_arrays(learner_.optimizer_state());
  }

  void load_optimizer_state(const Arrays& state) override {
    const nn::DeviceScope scope(*model_.backend.device);
    nn::restore_optimizers(learner_.optimizer_state(), state);
  }

 private:
  Examples examples(const Batch& batch) const {
    return {.observations = model_.scale.to_model(batch.observation),
            .actions = model_.network.layout.to_vector(batch.action),
            .returns = nn::to_tensor(batch.returns),
            .final_observations = batch.final_observation.empty()
                                      ? nn::Observations()
                                      : model_.scale.to_model(batch.final_observation),
            .final_discounts = nn::to_tensor(batch.final_discount)};
  }

  nn::NamedTensors state() const {
    nn::NamedTensors state = nn::parameters(model_.network);
    state.merge(model_.scale.state());
    state.merge(learner_.state());
    return state;
  }

  Model model_;
  Learner learner_;
  nn::GraphedUpdate<Examples> updater_;
};

}  // namespace

std::unique_ptr<Agent> make_agent(const Spaces& spaces, const Config& config,
                                  std::shared_ptr<const nn::Device> device) {
  const nn::Backend backend(std::move(device), config);
  const nn::DeviceScope scope(*backend.device);
  return std::make_unique<Cloner>(spaces, config, backend);
}

ParameterCounts count_parameters(const Spaces& spaces, const Config& config) {
  const Network network(spaces, config, nn::Initializer::shapes_only());
  const int64_t critic = nn::parameter_count(network.value);
  return {.actor = nn::parameter_count(network) - critic, .critic = critic};
}

UpdateCost estimate_update(const Spaces& spaces, const Config& config) {
  // Each layer keeps its input and its output, and then has a gradient. An image's convolutions
  // give 7.5 numbers for each pixel.
  int64_t floats = 2 * nn::vector_width(spaces.observation);
  for (const int64_t width : config.cloning.hiddens) floats += 3 * width;
  for (const Field& image : nn::image_fields(spaces.observation)) {
    floats += image.shape[0] * image.shape[1] * (3 * image.shape[2] + 24);
  }
  return {.bytes = static_cast<double>(floats * config.cloning.batch_size) * sizeof(float)};
}

std::string describe_model(const Config& config) {
  return fmt::format("{}: {} {}", config.algorithm, fmt::join(config.cloning.hiddens, "x"),
                     config.cloning.activation);
}

}  // namespace reverie::cloning

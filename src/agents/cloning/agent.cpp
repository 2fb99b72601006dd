#include "agents/cloning/agent.h"

#include <fmt/ranges.h>

#include "agents/cloning/learner.h"
#include "agents/cloning/policy.h"

namespace reverie::cloning {
namespace {

/// The nth update enters the average of the weights at the rate kAveraging / (n + 9). The average
/// then covers about the last tenth of a run of any length (Shamir and Zhang, 2013).
constexpr double kAveraging = 10;
constexpr std::string_view kLatest = "latest";

class Cloner final : public Agent {
 public:
  Cloner(const Spaces& spaces, const Config& config, const nn::Backend& backend)
      : config_(config),
        network_(spaces, config, nn::Initializer(derive(config.seed, Purpose::kWeights))),
        model_{.network = config.cloning.averages_weights ? nn::frozen_copy(network_) : network_,
               .scale = nn::ObservationScale(
                   spaces.observation, config.scaling(),
                   config.standardize_obs ? nn::Statistics::kFixed : nn::Statistics::kNone),
               .backend = backend},
        learner_(network_, spaces, config),
        updater_(backend, config, /*captures_on_cpu=*/true) {}

  std::unique_ptr<BatchPolicy> policy(const PolicyOptions& options) const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return std::make_unique<ClonedPolicy>(model_, options);
  }

  void calibrate(const CalibrationBatch& calibration) override {
    const nn::DeviceScope scope(*model_.backend.device);
    model_.scale.calibrate(calibration.observation);
    learner_.calibrate(network_.layout.to_vector(calibration.action),
                       {.returns = nn::to_tensor(calibration.returns),
                        .discounts = nn::to_tensor(calibration.final_discount)});
  }

  void update(const Batch& batch, int64_t steps) override {
    const nn::Backend::Scope scope(model_.backend);
    const LearnerGroup& group = model_.backend.device->group();
    learner_.set_learning_rate(steps);
    const uint64_t seed = derive(derive(config_.seed, Purpose::kUpdates), steps);
    updater_(examples(batch, seed, group.rank() * batch.rows),
             [&](const Examples& shown) { learner_.update(shown); });
    if (!config_.cloning.averages_weights) return;
    const double earlier =
        static_cast<double>(steps) / static_cast<double>(batch.steps * batch.rows * group.size());
    nn::move_towards(averages_, latest_, kAveraging / (kAveraging + earlier));
  }

  double loss(const Batch& batch) const override {
    const nn::Backend::Scope scope(model_.backend);
    const c10::NoGradGuard no_gradients;
    return learner_.imitation_loss(model_.network, examples(batch, config_.seed, 0)).item<double>();
  }

  Array states() const override {
    if (!config_.cloning.has_memory()) return {};
    const nn::DeviceScope scope(*model_.backend.device);
    return nn::to_array(learner_.last_states().view(at::kByte));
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
    for (const auto& [name, values] : latest_) values.detach().copy_(averages_.at(name).detach());
  }

  Arrays optimizer_state() const override {
    const nn::DeviceScope scope(*model_.backend.device);
    return nn::to_arrays(learning_state(config_.cloning.averages_weights));
  }

  void load_optimizer_state(const Arrays& state) override {
    const nn::DeviceScope scope(*model_.backend.device);
    const bool was_averaged = std::ranges::any_of(
        state, [](const auto& entry) { return entry.first.starts_with(kLatest); });
    nn::restore_optimizers(learning_state(was_averaged), state);
  }

 private:
  /// Converts a batch to the networks' inputs. `first_row` is the index of the batch's first
  /// sequence, counted over all learners. The flow's noise is keyed by that index.
  Examples examples(const Batch& batch, uint64_t seed, int64_t first_row) const {
    const int64_t slots = batch.steps * batch.rows;
    const int64_t chunk = config_.batch().chunk;
    const Tensor actions = network_.layout.to_vector(chunk > 1 ? batch.chunk : batch.action);
    Examples made{.observations = model_.scale.to_model(batch.observation),
                  .actions = actions.view({chunk, slots, -1}).transpose(0, 1).flatten(1),
                  .outcomes = outcomes(batch)};
    if (network_.flow) {
      const Slice rows{.first = first_row, .count = batch.rows};
      made.noise =
          nn::to_tensor(normal_rows(seed, batch.steps, rows, network_.flow->width)).flatten(0, 1);
      made.times = nn::to_tensor(uniform_rows(derive(seed, 1), batch.steps, rows, 1)).flatten(0, 1);
    }
    if (!config_.cloning.has_memory()) return made;

    const int64_t units = config_.cloning.memory_units;
    const auto history = [&](int64_t which) -> History {
      const Array& before = batch.previous_state;
      return {.state = before.size() == 0 ? at::zeros({batch.rows, units}, nn::floats())
                                          : nn::to_tensor(before)
                                                .view(at::kFloat)
                                                .narrow(1, which * units, units)
                                                .contiguous(),
              .first = nn::to_tensor(batch.first).view({batch.steps, batch.rows})};
    };
    made.counts = nn::to_tensor(batch.imitation);
    made.history = history(0);
    if (config_.reads(trait::kIql)) made.critics_history = history(1);
    return made;
  }

  Outcomes outcomes(const Batch& batch) const {
    if (config_.batch().returns == Returns::kNone) return {};
    Outcomes made{.returns = nn::to_tensor(batch.returns),
                  .discounts = nn::to_tensor(batch.final_discount)};
    if (config_.cloning.has_memory()) {
      const Tensor distances = nn::to_tensor(batch.final_distance);
      made.slots = at::arange(distances.size(0), distances.options()) + distances * batch.rows;
    } else {
      made.observations = model_.scale.to_model(batch.final_observation);
    }
    return made;
  }

  nn::NamedTensors state() const {
    nn::NamedTensors state = averages_;
    if (network_.flow) state.merge(network_.flow->scale());
    state.merge(model_.scale.state());
    state.merge(learner_.state());
    return state;
  }

  /// Returns the state that only training needs. If the policy acts with averaged weights, that
  /// state includes the latest weights.
  nn::NamedTensors learning_state(bool with_latest) const {
    nn::NamedTensors state = learner_.optimizer_state();
    if (with_latest) state.merge(nn::parameters(network_, std::string(kLatest)));
    return state;
  }

  Config config_;
  Network network_;  // The trained network. `model_` holds either this network or its average.
  Model model_;
  nn::NamedTensors latest_ = nn::parameters(network_);
  nn::NamedTensors averages_ = nn::parameters(model_.network);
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
  const int64_t head = nn::parameter_count(network.value);
  ParameterCounts counts{.actor = nn::parameter_count(network) - head, .critic = head};
  if (config.reads(trait::kIql))
    counts.critic =
        nn::parameter_count(Critics(spaces, config.cloning, nn::Initializer::shapes_only()));
  return counts;
}

UpdateCost estimate_update(const Spaces& spaces, const Config& config) {
  // Each layer keeps its input and its output, and then has a gradient. An image's convolutions
  // give 7.5 numbers for each pixel.
  int64_t encoder = 2 * nn::vector_width(spaces.observation) + 12 * config.cloning.memory_units;
  for (const Field& image : nn::image_fields(spaces.observation))
    encoder += image.shape[0] * image.shape[1] * (3 * image.shape[2] + 24);
  int64_t hidden = 4 * nn::ActionLayout(spaces.action).width() * config.batch().chunk;
  for (const int64_t width : config.cloning.hiddens) hidden += 3 * width;
  const int64_t floats = config.reads(trait::kIql) ? 2 * encoder + 4 * hidden : encoder + hidden;
  const int64_t slots = config.batch_slots() / config.learners();
  return {.bytes = static_cast<double>(floats * slots) * sizeof(float)};
}

std::string describe_model(const Config& config) {
  const CloningConfig& cloning = config.cloning;
  return fmt::format("{}: {}{} {}{}", config.algorithm,
                     cloning.has_memory() ? fmt::format("GRU {}, ", cloning.memory_units) : "",
                     fmt::join(cloning.hiddens, "x"), cloning.activation,
                     cloning.chunk ? fmt::format(", flow over chunks of {}", *cloning.chunk) : "");
}

}  // namespace reverie::cloning

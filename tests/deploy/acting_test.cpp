// The deployed policy against the agent's own networks, which libtorch computes.
#include "agents.h"
#include "agents/dreamer/networks.h"
#include "deploy/acting_graph.h"
#include "deploy/runtime.h"
#include "spaces/action_units.h"

namespace reverie::testing {
namespace {

class Deployed : public ::testing::TestWithParam<Kind> {
 protected:
  Deployed() {
    config.model.layers = 2;
    for (auto& [key, field] : spaces.action) {
      if (!field.is_discrete())
        field = Field::bounded(std::vector(field.width(), 3.0F), std::vector(field.width(), 7.0F));
    }
    agent = GetParam().agent(config, nn::cpu_device());
    weights = agent->weights();
    // Lopsided distributions, which a wrong sampler would not match.
    for (auto& [name, array] : weights) {
      if (!name.ends_with("out.weight") && name != "policy.weight") continue;
      for (float& value : array.values<float>()) value *= 4;
    }
    agent->load_weights(weights);
  }

  deploy::PolicyRuntime runtime(Mode mode) const {
    deploy::PolicySpec spec{.mode = mode,
                            .layouts = layouts_of(spaces),
                            .spaces = spaces,
                            .scaling = config.scaling(),
                            .has_world_model = config.about().has_world_model,
                            .categoricals = config.sizes().categoricals,
                            .dreams = config.dreams(),
                            .pools = config.recipe_parts().wide_convolutions,
                            .weights = weights};
    deploy::keep_acting_weights(spec);
    return deploy::PolicyRuntime(spec);
  }

  /// In that many rows.
  Arrays observation(uint64_t seed, int64_t rows = 1) const {
    Arrays repeated = allocate(spaces.observation, rows);
    const Arrays one = get_row(GetParam().batch(seed).observation, 0);
    for (int64_t row = 0; row < rows; ++row) put_row(repeated, row, one);
    return repeated;
  }

  Arrays in_env_units(const Arrays& actions, int64_t row) const {
    return ActionUnits{.space = spaces.action}.to_env(get_row(actions, row));
  }

  Config config = GetParam().config();
  Spaces spaces = GetParam().spaces();
  std::unique_ptr<Agent> agent;
  Arrays weights;
};

/// Dreamer with the most likely latent, which the agent's own policy does not offer.
class LikeliestDreamer final : public BatchPolicy {
 public:
  LikeliestDreamer(const Spaces& spaces, const Config& config, Arrays weights)
      : networks_(spaces, config.sizes(), nn::Initializer(0)),
        preprocessor_(spaces, config),
        action_(at::zeros({1, preprocessor_.actions().width()})) {
    nn::NamedTensors tensors = nn::parameters(networks_);
    tensors.merge(preprocessor_.scale().state());
    weights.erase("return_percentiles");
    std::erase_if(weights, [](const auto& entry) { return entry.first.starts_with("behavior."); });
    nn::assign(tensors, weights);
  }

  Arrays act(const Arrays& observation, const Array& first) override {
    const nn::Observations seen = preprocessor_.scale().to_model(observation);
    const dreamer::ObserveInputs observed{.embeddings = networks_.world_model.encoder(seen),
                                          .previous_actions = action_.unsqueeze(0),
                                          .first = nn::to_tensor(first).unsqueeze(0)};
    dreamer::State state = networks_.world_model.dynamics.observe(
        state_, observed, preprocessor_.latent_noise(0, 1, 1));
    state.z = nn::mode(state.z.probs);
    state_ = state;
    action_ = networks_.actor.mode(networks_.actor_inputs(state, seen), seen.mask);
    return preprocessor_.actions().from_vector(action_);
  }

 private:
  dreamer::Networks networks_;
  dreamer::Preprocessor preprocessor_;
  std::optional<dreamer::State> state_;
  Tensor action_;
};

TEST_P(Deployed, TakesTheAgentsMostLikelyActions) {
  const std::unique_ptr<BatchPolicy> expected =
      !config.about().has_world_model ? agent->policy({})
                                      : std::make_unique<LikeliestDreamer>(spaces, config, weights);
  deploy::PolicyRuntime deployed = runtime(Mode::kDeterministic);
  Array first(DType::kBool, {1});
  for (int step = 0; step < 40; ++step) {
    first.values<bool>()[0] = step % 25 == 0;
    if (step % 25 == 0) deployed.reset(std::nullopt);
    const Arrays seen = observation(step);
    expect_close(deployed.act(get_row(seen, 0)), in_env_units(expected->act(seen, first), 0), 1e-5);
  }
}

TEST_P(Deployed, SamplesAsTheAgentDoes) {
  constexpr int64_t kRows = 1500;
  constexpr int kSteps = 3;
  for (const Mode mode : {Mode::kEvaluate, Mode::kDeterministic, Mode::kExplore}) {
    const auto policy = agent->policy({.rows = kRows, .mode = mode});
    Arrays expected;
    for (int step = 0; step < kSteps; ++step)
      expected = policy->act(observation(step, kRows), Array(DType::kBool, {kRows}));
    const std::array seen = {get_row(observation(0), 0), get_row(observation(1), 0),
                             get_row(observation(2), 0)};

    deploy::PolicyRuntime deployed = runtime(mode);
    Arrays actual = allocate(spaces.action, kRows);
    for (int64_t row = 0; row < kRows; ++row) {
      put_row(expected, row, in_env_units(expected, row));
      deployed.reset(row);
      for (const Arrays& one : seen) put_row(actual, row, deployed.act(one));
    }
    for (const auto& [key, field] : spaces.action) {
      // Each class's share, or the first two moments, within five standard errors.
      const auto statistics = [](const Array& actions, const Field& kind) {
        const Tensor x = nn::to_tensor(actions);
        return kind.is_discrete() ? nn::one_hot(x, kind.classes)
                                  : at::cat({x, (x - 5).square()}, 1);
      };
      const Tensor ours = statistics(actual.at(key), field);
      const Tensor theirs = statistics(expected.at(key), field);
      const Tensor error = ((ours.var(0) + theirs.var(0)) / kRows).sqrt();
      EXPECT_LE(number(((ours.mean(0) - theirs.mean(0)).abs() - 5 * error).max()), 1e-4)
          << key << " in mode " << static_cast<int>(mode);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Agents, Deployed, every_kind());

}  // namespace
}  // namespace reverie::testing

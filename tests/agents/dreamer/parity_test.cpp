// One update against RLlib 2.54's, and one of the 2025 recipe against its author's, from the same
// weights, batch and noise. record_rllib.py and record_author.py made the fixtures.
#include "agents/dreamer/testing.h"
#include "base/safetensors.h"

namespace reverie::testing {
namespace {

struct Case {
  std::string name;
  int64_t recipe;
  Spaces spaces;
  int64_t layers;
};

Arrays under(const std::string& prefix, const Arrays& fixture) {
  Arrays found;
  for (const auto& [name, array] : fixture) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = array;
  }
  return found;
}

Batch batch_of(const Arrays& arrays, const Spaces& spaces, const Config& config) {
  Batch batch(spaces, config.batch_length, config.batch_size);
  if (config.recipe == 2025) {
    batch.observation = under("observation/", arrays);
    batch.previous_state = arrays.at("previous_state");
    batch.previous_action = {{kAction, arrays.at("previous_action")}};
  } else {
    batch.observation.at(kObservation) = arrays.at("observation");
  }
  batch.action.at(kAction) = arrays.at("action");
  batch.reward = arrays.at("reward");
  batch.first = arrays.at("first");
  batch.terminal = arrays.at("terminal");
  return batch;
}

class Parity : public ::testing::TestWithParam<std::tuple<Case, Kernels>> {};

TEST_P(Parity, LossesAndGradientsAgree) {
  const auto& [test, kernels] = GetParam();
  const Arrays fixture = read_safetensors(Path(FIXTURES) / (test.name + ".safetensors"));
  const Spaces& spaces = test.spaces;
  Config config = tiny_config(test.recipe);
  config.model.layers = test.layers;
  config.entropy_scale = 0.1;
  if (test.recipe == 2025) {
    config.model.dense_units = 8;
    config.strided_convolutions = test.name == "strided";
    config.actor_unimix = false;
    config.adaptive_clip = std::nullopt;  // It would change the gradients where they lie.
  }

  const dreamer::Networks networks(spaces, config.sizes(), nn::Initializer(0));
  const nn::NamedTensors parameters = nn::parameters(networks);
  nn::assign(parameters, under("weights/", fixture));
  const auto noise = [&](const std::string& name) {
    return nn::to_tensor(fixture.at("noise/" + name));
  };

  const nn::KernelScope scope(kernels);
  dreamer::Learner learner(networks, spaces, config);
  learner.set_learning_rates(0);
  if (test.recipe == 2025) learner.return_scale().percentiles()[1].add_(3);
  learner.update({.data = dreamer::Preprocessor(spaces, config)
                              .sequences(batch_of(under("batch/", fixture), spaces, config)),
                  .noise = {.posterior = noise("posterior"),
                            .dreams = {.actions = noise("actions"), .latents = noise("latents")}}});

  const Scalars metrics = learner.metrics();
  const Arrays reported = under("metrics/", fixture);
  EXPECT_EQ(reported.size(), test.recipe == 2025 ? 8 : 17);
  for (const auto& [name, array] : reported) {
    if (name == "WORLD_MODEL_learned_initial_h") continue;  // Ours is read after the step.
    const double expected = array.values<float>()[0];
    EXPECT_NEAR(metrics.at(name), expected, 1e-4 * std::abs(expected)) << name;
  }
  for (const auto& [name, parameter] : parameters) {
    if (name.starts_with("slow_critic")) continue;
    EXPECT_TRUE(close(parameter.grad(), nn::to_tensor(fixture.at("gradients/" + name)), 1e-4))
        << name;
  }
}

auto on_both_paths(const std::vector<Case>& cases) {
  return ::testing::Combine(::testing::ValuesIn(cases),
                            ::testing::Values(Kernels::kFused, Kernels::kPlain));
}

std::string label(const ::testing::TestParamInfo<Parity::ParamType>& test) {
  return std::get<0>(test.param).name + "_" + name_of(std::get<1>(test.param));
}

INSTANTIATE_TEST_SUITE_P(Rllib, Parity,
                         on_both_paths({{"discrete", 2023, parse_spaces("5", "discrete:3"), 1},
                                        {"continuous", 2023, parse_spaces("3", "box:2"), 2},
                                        {"image", 2023, parse_spaces("64x64x3", "discrete:6"), 1}}),
                         label);

Spaces vectors() {
  return {.observation = {{"a", Field::discrete(5)}, {"b", Field::vector(3)}},
          .action = parse_spaces("1", "box:2").action};
}

Spaces image() {
  return {.observation = {{"image", Field::image(48, 48, 3)}},
          .action = parse_spaces("1", "discrete:3").action};
}

INSTANTIATE_TEST_SUITE_P(Author, Parity,
                         on_both_paths({{"vectors", 2025, vectors(), 2},
                                        {"pooled", 2025, image(), 2},
                                        {"strided", 2025, image(), 2}}),
                         label);

}  // namespace
}  // namespace reverie::testing

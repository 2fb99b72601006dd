// One update against RLlib 2.54's, from the same weights, batch and noise. record_rllib.py made
// the fixtures.
#include "core/safetensors.h"
#include "dreamer/testing.h"

namespace reverie::testing {
namespace {

struct Case {
  std::string name;
  std::string observation;
  std::string action;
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
  batch.observation.at(kObservation) = arrays.at("observation");
  batch.action.at(kAction) = arrays.at("action");
  batch.reward = arrays.at("reward");
  batch.first = arrays.at("first");
  batch.terminal = arrays.at("terminal");
  return batch;
}

class Parity : public ::testing::TestWithParam<std::tuple<Case, Kernels>> {};

TEST_P(Parity, LossesAndGradientsAgreeWithRllib) {
  const auto& [test, kernels] = GetParam();
  const Arrays fixture = read_safetensors(Path(FIXTURES) / (test.name + ".safetensors"));
  const Spaces spaces = parse_spaces(test.observation, test.action);
  Config config = tiny_config();
  config.model.layers = test.layers;
  config.entropy_scale = 0.1;

  const dreamer::Networks networks(spaces, config.sizes(), nn::Initializer(0));
  const nn::NamedTensors parameters = nn::parameters(networks);
  nn::assign(parameters, under("weights/", fixture));
  const auto noise = [&](const std::string& name) {
    return nn::to_tensor(fixture.at("noise/" + name));
  };

  const nn::KernelScope scope(kernels);
  dreamer::Learner learner(networks, config);
  learner.set_learning_rates(0);
  learner.update({.data = dreamer::Translator(spaces, config)
                              .sequences(batch_of(under("batch/", fixture), spaces, config)),
                  .posterior_noise = noise("posterior"),
                  .dream_noise = {.actions = noise("actions"), .latents = noise("latents")}});

  const Scalars metrics = learner.metrics();
  const Arrays reported = under("metrics/", fixture);
  EXPECT_EQ(reported.size(), 17);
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

INSTANTIATE_TEST_SUITE_P(
    Rllib, Parity,
    ::testing::Combine(::testing::Values(Case{"discrete", "5", "discrete:3", 1},
                                         Case{"continuous", "3", "box:2", 2},
                                         Case{"image", "64x64x3", "discrete:6", 1}),
                       ::testing::Values(Kernels::kFused, Kernels::kPlain)),
    [](const auto& test) {
      return std::get<0>(test.param).name + "_" + name_of(std::get<1>(test.param));
    });

}  // namespace
}  // namespace reverie::testing

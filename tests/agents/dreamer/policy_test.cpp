#include "agents/dreamer/policy.h"

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

// Acting step by step must reach the states that training sees in the same steps.
TEST(Policy, ActsOnTheStatesThatTrainingInfers) {
  const Spaces spaces = parse_spaces("3", "box:2");
  const Config config = tiny_config();
  const dreamer::Networks networks(spaces, config.sizes(), nn::Initializer(0));
  const dreamer::Preprocessor preprocessor(spaces, config);
  Batch batch = random_batch(spaces, config, 0);
  batch.first.values<bool>()[4 * batch.rows + 1] = true;
  const auto step_of = [&](const Array& array, int64_t t) {
    return nn::to_array(nn::to_tensor(array).narrow(0, t * batch.rows, batch.rows));
  };

  for (const bool explore : {false, true}) {
    const nn::Backend backend(nn::cpu_device(), config);
    dreamer::DreamerPolicy policy(
        networks, preprocessor, backend,
        {.rows = batch.rows, .mode = explore ? Mode::kExplore : Mode::kEvaluate, .seed = 5},
        std::make_shared<dreamer::PolicyMemory>(networks, backend, batch.rows));
    std::vector<Tensor> actions;
    std::vector<Tensor> latent_noise;
    std::vector<Tensor> action_noise;
    for (int64_t t = 0; t < batch.steps; ++t) {
      const Arrays observation = {{kObservation, step_of(batch.observation.at(kObservation), t)}};
      actions.push_back(
          nn::to_tensor(policy.act(observation, step_of(batch.first, t)).at(kAction)));
      latent_noise.push_back(
          preprocessor.latent_noise(derive(derive(5, t), Purpose::kPosterior), 1, batch.rows));
      action_noise.push_back(
          preprocessor.action_noise(derive(derive(5, t), Purpose::kActions), 1, batch.rows)[0]);
    }
    batch.action.at(kAction) = nn::to_array(at::cat(actions));

    const dreamer::State states =
        networks.world_model.observe(preprocessor.sequences(batch), at::cat(latent_noise));
    const Tensor expected =
        explore ? networks.actor.sample(states.features(), at::cat(action_noise)).action
                : networks.actor.sample(states.features(), at::cat(action_noise) * 0).action;
    EXPECT_TRUE(close(at::cat(actions), expected.detach(), 1e-5)) << "explore " << explore;
  }
}

}  // namespace
}  // namespace reverie::testing

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

const Field kMask{.dtype = DType::kBool, .shape = {5}};
// As one vector: b's 3 choices, c's 2, then a's 2 values.
const Spaces kSpaces{.observation = {{"mask", kMask}, {"state", Field::vector(2)}},
                     .action = {{"a", Field::bounded({-1, -1}, {1, 1})},
                                {"b", Field::discrete(3)},
                                {"c", Field::discrete(2)}}};

Tensor floats(const std::vector<double>& values) { return nn::to_tensor(Array::floats(values)); }

/// Gives the head's outputs these values, whatever its input.
void fix(const std::optional<nn::Head>& head, const std::vector<double>& outputs) {
  if (!head) FAIL() << "the networks lack this head";
  head->out.weight.value.detach().zero_();
  head->out.bias.value.detach().copy_(floats(outputs));
}

class MixedActor : public ::testing::Test {
 protected:
  dreamer::State start(int64_t rows) const {
    return cat(std::vector(rows, networks.world_model.dynamics.start()));
  }

  dreamer::Networks networks{kSpaces, tiny_config().sizes(), nn::Initializer(0)};
  dreamer::Preprocessor preprocessor{kSpaces, tiny_config()};
};

TEST_F(MixedActor, SamplesOnlyLegalChoicesWithTheirOwnUnimix) {
  constexpr int64_t kRows = 20'000;
  fix(networks.actor.main, {std::log(3), 0, 50, 0, 0, 0, 0});
  const Tensor mask = (floats({1, 1, 0, 0, 0}) > 0).expand({kRows, 5});  // c allows nothing.
  const Tensor noise = preprocessor.action_noise(0, 1, kRows)[0];
  noise[0].fill_(std::nextafter(1.0F, 0.0F));
  const dreamer::ActionSample choice = networks.actor.sample(start(kRows).features(), noise, mask);

  const Tensor expected = floats({0.7475, 0.2525, 0, 0.5, 0.5});
  EXPECT_TRUE(close(choice.probs[0].detach(), expected, 1e-6));
  EXPECT_TRUE(close(choice.action.detach().mean(0).slice(0, 0, 5), expected, 0.02));
  EXPECT_EQ(number(choice.action.select(1, 2).sum()), 0);
  const double normal = 0.5 * std::log(2 * M_PI * M_E) + std::log(0.9 / (1 + std::exp(-2)) + 0.1);
  fix(networks.actor.spread, {0, 0});
  EXPECT_NEAR(number(networks.actor.sample(start(kRows).features(), noise, mask).entropy()[0]),
              -0.7475 * std::log(0.7475) - 0.2525 * std::log(0.2525) + std::log(2) + 2 * normal,
              1e-5);
  EXPECT_TRUE(networks.actor.mode(start(kRows).features(), mask)[0].slice(0, 0, 3).equal(
      floats({1, 0, 0})));
}

TEST_F(MixedActor, DreamsKeepToThePredictedMaskWhichIsNeverEmpty) {
  fix(networks.world_model.mask, {1, -1, 1, -3, -2});
  const dreamer::DreamNoise noise{.actions = preprocessor.action_noise(0, 3, 200),
                                  .latents = preprocessor.latent_noise(1, 3, 200)};
  const Tensor taken = imagine(networks, start(200), noise)
                           .choices.action.sum(at::IntArrayRef{0, 1})
                           .slice(0, 0, 5) > 0;
  EXPECT_TRUE(taken.equal(floats({1, 0, 1, 0, 1}) > 0));
}

TEST_F(MixedActor, LearnsByReinforceAndThroughTheDynamicsAtOnce) {
  const Tensor probs = floats({0.2, 0.3, 0.5, 0.9, 0.1}).requires_grad_();
  const Tensor returns = at::full({}, 7.0F).requires_grad_();
  const dreamer::ActionSample choice{
      .action = floats({0, 0, 1, 0, 1, 0.3, 0.3}), .probs = probs, .deviation = floats({1, 1})};
  const dreamer::ImaginedTargets dream{
      .values = at::full({}, 1.0F), .returns = returns, .weights = at::full({}, 1.0F)};
  actor_loss(dream, choice, /*return_scale=*/at::full({}, 2.0F), /*entropy_scale=*/0)
      .total.backward();
  EXPECT_TRUE(close(probs.grad(), floats({0, 0, -3 / 0.5, 0, -3 / 0.1}), 1e-6));
  EXPECT_EQ(number(returns.grad()), -0.5);
}

TEST(MaskHead, LearnsTheMask) {
  Config config = tiny_config();
  config.world_model.learning_rate = Schedule::constant(0.01);
  const auto agent = dreamer::make_agent(kSpaces, config);
  Batch batch = random_batch(kSpaces, config, 0);
  const Tensor mask = (floats({0, 1, 1, 1, 0}) > 0).expand({config.batch_slots(), 5});
  batch.observation.at("mask") = nn::to_array(mask);
  for (int update = 0; update < 60; ++update) agent->update(batch, 0);
  const Arrays dream =
      agent->dream(batch, {.burn_in = 1, .horizon = 6, .actions = DreamActions::kRandom});
  EXPECT_TRUE(
      nn::to_tensor(dream.at("observations_dreamed_t0_to_H_BxT/mask")).flatten(0, 1).equal(mask));
  const Tensor taken =
      output(dream, "actions_random").slice(0, 1).sum(at::IntArrayRef{0, 1}).slice(0, 0, 5) > 0;
  EXPECT_TRUE(taken.equal(mask[0]));
}

}  // namespace
}  // namespace reverie::testing

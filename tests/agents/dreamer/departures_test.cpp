// Where an update differs from RLlib's on purpose, or goes beyond what the parity test reaches.
#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

const Spaces kVectorSpaces = parse_spaces("3", "box:2");

/// Whether one update changes any weight of each network, and of the slow critic.
std::vector<bool> changes(const Config& config) {
  const auto agent = random_agent(kVectorSpaces, config);
  const Arrays before = agent->weights();
  agent->update(random_batch(kVectorSpaces, config, 0), 0);
  std::vector<bool> changed;
  for (const char* network : {"world_model.", "actor.", "critic.", "slow_critic."}) {
    changed.push_back(std::ranges::any_of(agent->weights(), [&](const auto& entry) {
      return entry.first.starts_with(network) && entry.second != before.at(entry.first);
    }));
  }
  return changed;
}

Scalars metrics_after_update(const Config& config, const Batch& batch) {
  const auto agent = random_agent(kVectorSpaces, config);
  agent->update(batch, 0);
  return agent->metrics();
}

TEST(ReturnScale, NeverMagnifiesSmallReturns) {
  dreamer::ReturnScale scale(0.99);
  EXPECT_EQ(number(scale.update(at::arange(101.0) * 1e-6)), 1);
}

TEST(ReturnScale, StartsAtTheFirstPercentilesAndThenDecays) {
  dreamer::ReturnScale scale(0.75);
  EXPECT_NEAR(number(scale.update(at::arange(11.0).flip(0))), 9.5 - 0.5, 1e-5);
  EXPECT_NEAR(number(scale.update(at::arange(101.0))), 0.75 * 9 + 0.25 * 90, 1e-5);
  EXPECT_NEAR(number(scale.update(at::full({5}, NAN))), 0.75 * 9 + 0.25 * 90, 1e-5);
}

TEST(Learner, TrainsOnlyWhatIsAsked) {
  Config config = tiny_config();
  EXPECT_EQ(changes(config), (std::vector{true, true, true, true}));
  config.train_actor = false;
  EXPECT_EQ(changes(config), (std::vector{true, false, true, true}));
  config.train_critic = false;
  EXPECT_EQ(changes(config), (std::vector{true, false, false, false}));
  EXPECT_FALSE(metrics_after_update(config, random_batch(kVectorSpaces, config, 0))
                   .contains("CRITIC_L_total"));
}

TEST(Learner, MovesTheSlowCriticTwoPercentOfTheWay) {
  const auto agent = random_agent(kVectorSpaces, tiny_config());
  const Tensor before = nn::to_tensor(agent->weights().at("slow_critic.out.weight"));
  agent->update(random_batch(kVectorSpaces, tiny_config(), 0), 0);
  const Arrays after = agent->weights();
  EXPECT_TRUE(close(nn::to_tensor(after.at("slow_critic.out.weight")),
                    0.98 * before + 0.02 * nn::to_tensor(after.at("critic.out.weight")), 1e-6));
}

TEST(Learner, BoundsReplayedActions) {
  const Config config = tiny_config();
  const Batch wild = random_batch(kVectorSpaces, config, 0);
  Batch clipped = wild;
  for (float& value : clipped.action.at(kAction).values<float>()) {
    value = std::clamp(value, -1.0F, 1.0F);
  }
  EXPECT_NE(wild.action, clipped.action);
  EXPECT_EQ(metrics_after_update(config, wild), metrics_after_update(config, clipped));
}

TEST(Imagine, BoundsActionsAndKeepsTheirGradient) {
  const dreamer::Networks networks(kVectorSpaces, tiny_config().sizes(), nn::Initializer(0));
  const auto next_h = [&](float noise) {
    const dreamer::DreamNoise given{.actions = at::full({1, 1, 2}, noise),
                                    .latents = at::zeros({1, 1, 4})};
    return imagine(networks, networks.world_model.dynamics.start(), given).states[1].h;
  };
  EXPECT_TRUE(next_h(30).equal(next_h(90)));
  EXPECT_FALSE(next_h(30).equal(next_h(0)));
  next_h(30).sum().backward();
  EXPECT_GT(number(networks.actor.main.out.bias.value.grad().norm()), 0);
}

TEST(Appraise, DiscountsByTheContinueProbabilityOnlyWhenSoft) {
  Config config = tiny_config();
  config.gamma = 0.5;
  const dreamer::Networks networks(kVectorSpaces, config.sizes(), nn::Initializer(0));
  networks.world_model.continuation.out.weight.value.detach().zero_();
  networks.world_model.continuation.out.bias.value.detach().fill_(
      std::log(4));  // A probability of 0.8.
  const auto trajectory =
      imagine(networks, networks.world_model.dynamics.start(),
              {.actions = at::zeros({3, 1, 2}), .latents = at::zeros({3, 1, 4})});
  const auto weights = [&] {
    return imagined_targets(networks, trajectory, at::full({1}, 1.0F), config).weights.flatten();
  };
  EXPECT_TRUE(close(weights(), nn::to_tensor(Array::floats({1, 0.5, 0.25})), 1e-6));
  config.soft_continues = true;
  EXPECT_TRUE(close(weights(), nn::to_tensor(Array::floats({1, 0.4, 0.16})), 1e-6));
}

TEST(Appraise, SoftContinuesGiveActionsTheGradientOfAnEnding) {
  Config config = tiny_config();
  const dreamer::Networks networks(kVectorSpaces, config.sizes(), nn::Initializer(0));
  // Every state pays and is worth the same, so only its chance of ending can matter.
  for (const nn::Head& head : {networks.world_model.reward, networks.critic})
    head.out.bias.value.detach()[nn::kBins / 2 + 10].fill_(30);
  const auto gradient = [&] {
    const auto trajectory =
        imagine(networks, networks.world_model.dynamics.start(),
                {.actions = at::zeros({3, 1, 2}), .latents = at::zeros({3, 1, 4})});
    const auto dream = imagined_targets(networks, trajectory, at::full({1}, 1.0F), config);
    EXPECT_FALSE(dream.weights.requires_grad());
    dream.returns.sum().backward();
    return number(networks.actor.main.out.bias.value.grad().norm());
  };
  EXPECT_EQ(gradient(), 0);
  config.soft_continues = true;
  EXPECT_GT(gradient(), 0);
}

}  // namespace
}  // namespace reverie::testing

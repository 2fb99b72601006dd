#include <cmath>

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

const Spaces kCuriousSpaces = parse_spaces("3", "box:2");

Config curious_config() {
  Config config = tiny_config();
  config.use_curiosity = true;
  return config;
}

/// One member's probabilities for one row, from its logits.
std::vector<double> guess_of(const nn::Head& member, const dreamer::State& state,
                             const Tensor& actions, int64_t row) {
  const Tensor logits = member({at::cat({state.h, state.z.dense(), actions}, 1)})[row].view({4, 4});
  std::vector<double> probs;
  for (int64_t k = 0; k < 4; ++k) {
    for (int64_t c = 0; c < 4; ++c)
      probs.push_back(0.99 * std::exp(number(logits[k][c])) / number(logits[k].exp().sum()) +
                      0.0025);
  }
  return probs;
}

class Curiosity : public ::testing::TestWithParam<Kernels> {
 protected:
  dreamer::State random_states(int64_t rows) {
    return {.h = random.normal({rows, 16}), .z = nn::mode(random.normal({rows, 4, 4}))};
  }

  Random random;
  nn::KernelScope scope{GetParam()};
  Config config = curious_config();
  dreamer::Networks networks{kCuriousSpaces, config.sizes(), nn::Initializer(0)};
  const dreamer::Ensemble& ensemble = networks.ensemble;
};

TEST_P(Curiosity, DisagreementIsTheMembersMeanDeviation) {
  ASSERT_EQ(ensemble.members.size(), 8);
  const dreamer::State state = random_states(3);
  const Tensor actions = random.normal({3, 2});
  for (int64_t row = 0; row < 3; ++row) {
    std::array<double, 16> sums{};
    std::array<double, 16> squares{};
    for (const nn::Head& member : ensemble.members) {
      const std::vector<double> probs = guess_of(member, state, actions, row);
      for (size_t i = 0; i < 16; ++i) {
        sums[i] += probs[i];
        squares[i] += probs[i] * probs[i];
      }
    }
    double expected = 0;
    for (size_t i = 0; i < 16; ++i)
      expected += std::sqrt(squares[i] / 8 - sums[i] * sums[i] / 64) / 16;
    EXPECT_NEAR(number(ensemble.disagreement(state, actions)[row]), expected, 1e-6);
  }
}

TEST_P(Curiosity, TheLossLeavesOutStepsThatLeadToAnotherEpisode) {
  const dreamer::State states = random_states(6);  // 3 steps of 2 rows.
  const Tensor actions = random.normal({3, 2, 2});
  const Tensor first = nn::to_tensor(Array::floats({1, 1, 0, 1, 0, 0})).view({3, 2}) > 0;
  double total = 0;
  for (const int64_t slot : {0, 2, 3}) {
    for (const nn::Head& member : ensemble.members) {
      const std::vector<double> probs = guess_of(member, states, actions.flatten(0, 1), slot);
      for (int64_t i = 0; i < 16; ++i)
        total += std::pow(probs[i] - number(states.z.dense()[slot + 2][i]), 2);
    }
  }
  EXPECT_NEAR(number(ensemble.loss(states, actions, first)), total / 3, 1e-4);
  EXPECT_EQ(number(ensemble.loss(states, actions, first | true)), 0);
}

TEST_P(Curiosity, DreamsPayTheCentredDisagreementOfEachStateAndItsAction) {
  networks.world_model.reward.out.bias.value.detach().copy_(random.normal({255}));
  const dreamer::DreamNoise noise{.actions = random.normal({5, 6, 2}) * 3,
                                  .latents = random.uniform({4, 6, 4})};
  const dreamer::Trajectory trajectory = dreamer::imagine(networks, random_states(6), noise);
  std::vector<Tensor> steps;
  for (int64_t t = 0; t <= 4; ++t) {
    const Tensor action =
        networks.actor.sample(trajectory.states[t].features(), noise.actions[t]).action;
    steps.push_back(ensemble.disagreement(trajectory.states[t], action.clamp(-1, 1)));
  }
  const Tensor disagreement = at::stack(steps);

  config.gamma = 0;  // So that returns are rewards.
  const auto rewards = [&](double intrinsic, double extrinsic) {
    config.intrinsic_rewards_scale = intrinsic;
    config.extrinsic_rewards_scale = extrinsic;
    return dreamer::imagined_targets(networks, trajectory, at::full({6}, 1.0F), config).returns;
  };
  const Tensor centred = (disagreement - disagreement.mean()).slice(0, 1);
  EXPECT_TRUE(close(rewards(3, 0), 3 * centred, 1e-4));
  EXPECT_TRUE(
      close(rewards(0, 1)[2], networks.world_model.predict_reward(trajectory.states[3]), 1e-5));
  EXPECT_TRUE(close(rewards(50, 0.5), 50 * centred + 0.5 * rewards(0, 1), 1e-4));

  // Continuous actions learn only by this gradient.
  rewards(1, 0).sum().backward();
  EXPECT_GT(number(networks.actor.main.out.bias.value.grad().norm()), 1e-6);
  EXPECT_FALSE(ensemble.members[0].out.bias.value.grad().defined());
}

INSTANTIATE_TEST_SUITE_P(Kernels, Curiosity, ::testing::Values(Kernels::kFused, Kernels::kPlain));

TEST(CuriousAgent, LearnsToAgreeOnWhatItHasSeen) {
  Config config = curious_config();
  config.curiosity.learning_rate = Schedule::constant(1e-2);
  const auto agent = dreamer::make_agent(kCuriousSpaces, config);
  agent->update(random_batch(kCuriousSpaces, config, 0), 0);
  const Scalars before = agent->metrics();
  for (int i = 1; i < 60; ++i) agent->update(random_batch(kCuriousSpaces, config, i), 0);
  EXPECT_LT(agent->metrics().at("DISAGREE_L_total"), before.at("DISAGREE_L_total"));
  EXPECT_LT(agent->metrics().at("DISAGREE_disagreement"), 0.5 * before.at("DISAGREE_disagreement"));
}

TEST(CuriousAgent, AtScaleZeroLearnsAllElseAsAnotherAgentDoes) {
  Config config = curious_config();
  config.intrinsic_rewards_scale = 0;
  const auto curious = dreamer::make_agent(kCuriousSpaces, config);
  const auto plain = dreamer::make_agent(kCuriousSpaces, tiny_config());
  for (int i = 0; i < 3; ++i) {
    for (Agent* agent : {curious.get(), plain.get()})
      agent->update(random_batch(kCuriousSpaces, config, i), 0);
  }
  const Arrays weights = curious->weights();
  for (const auto& [name, array] : plain->weights()) {
    EXPECT_TRUE(close(nn::to_tensor(weights.at(name)), nn::to_tensor(array), 1e-5, 1e-7)) << name;
  }
}

}  // namespace
}  // namespace reverie::testing

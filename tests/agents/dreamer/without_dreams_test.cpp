// With a horizon of 0, on tasks of one step whose best action and whose value are known.
#include "agents/dreamer/testing.h"
#include "replay/replay.h"
#include "replay/testing.h"

namespace reverie::testing {
namespace {

using Reward = std::function<double(float cue, const Arrays& action)>;

/// Trains on random play. An episode shows one of two cues, takes one action and ends.
class Bandit {
 public:
  Bandit(Spaces spaces, const Reward& reward, Arrays mask = {}, std::array<float, 2> cues = {-1, 1})
      : spaces_(std::move(spaces)), mask_(std::move(mask)) {
    Rng rng(0);
    Replay replay(spaces_, 1, 4000);
    for (int episode = 0; episode < 1000; ++episode) {
      const float cue = cues.at(rng.below(2));
      Arrays action;
      for (const auto& [key, field] : spaces_.action) {
        action[key] = field.is_discrete() ? Array::integer(rng.below(field.classes))
                                          : Array::floats({rng.uniform(-1, 1)});
      }
      start_episode(replay, 0, showing(cue));
      append_step(replay, 0, action,
                  {.observation = showing(0), .reward = reward(cue, action), .terminated = true});
    }
    const OptimizerConfig fast{.learning_rate = Schedule::constant(1e-3)};
    Config config = tiny_config();
    config.horizon = 0;
    config.batch_size = 16;
    config.actor = config.critic = fast;
    agent_ = dreamer::make_agent(spaces_, config);
    for (int update = 0; update < 600; ++update) agent_->update(replay.sample(8, 16, rng), 0);
  }

  Arrays answer(float cue) const {
    Arrays seen = allocate(spaces_.observation, 1);
    put_row(seen, 0, showing(cue));
    return get_row(agent_->policy({})->act(seen, Array(DType::kBool, {1})), 0);
  }

 private:
  Arrays showing(float cue) const {
    Arrays seen = mask_;
    seen[kObservation] = Array::floats({cue});
    return seen;
  }

  Spaces spaces_;
  Arrays mask_;
  std::unique_ptr<Agent> agent_;
};

int64_t choice_in(const Arrays& action, const std::string& key = kAction) {
  return action.at(key).values<int64_t>()[0];
}

double value_in(const Arrays& action) { return action.at(kAction).values<float>()[0]; }

class WithoutDreams : public ::testing::TestWithParam<double> {};

TEST_P(WithoutDreams, FindsTheBestChoicesAndValueTogetherInAnyUnitsOfReward) {
  Spaces spaces = parse_spaces("1", "box:1");
  spaces.action["gear"] = Field::discrete(3);
  spaces.action["horn"] = Field::discrete(2);
  const Bandit bandit(spaces, [](float cue, const Arrays& action) {
    const bool is_in_gear = choice_in(action, "gear") == (cue > 0 ? 2 : 0);
    const bool sounds_right = choice_in(action, "horn") == (cue > 0 ? 0 : 1);
    const double miss = value_in(action) - cue / 2;
    return GetParam() * (5 + (is_in_gear ? 1 : 0) + (sounds_right ? 0.5 : 0) - miss * miss);
  });
  for (const float cue : {-1.0F, 1.0F}) {
    const Arrays action = bandit.answer(cue);
    EXPECT_EQ(choice_in(action, "gear"), cue > 0 ? 2 : 0);
    EXPECT_EQ(choice_in(action, "horn"), cue > 0 ? 0 : 1);
    EXPECT_NEAR(value_in(action), cue / 2, 0.1);
  }
}

INSTANTIATE_TEST_SUITE_P(Scales, WithoutDreams, ::testing::Values(1e-3, 1e4));

TEST(WithoutDreams, TakesTheBestLegalChoiceWhereABetterOneIsMasked) {
  Spaces spaces = parse_spaces("1", "discrete:4");
  spaces.observation["mask"] = {.dtype = DType::kBool, .shape = {4}};
  Array legal(DType::kBool, {4});
  std::ranges::fill(legal.values<bool>().first(3), true);
  const auto reward = [](float cue, const Arrays& action) {
    const int64_t choice = choice_in(action);
    return choice == 3 ? 100 : cue * static_cast<double>(choice);
  };
  const Bandit bandit(spaces, reward, {{"mask", legal}});
  EXPECT_EQ(choice_in(bandit.answer(-1)), 0);
  EXPECT_EQ(choice_in(bandit.answer(1)), 2);
}

TEST(WithoutDreams, TellsApartObservationsThatDifferOnlyInSize) {
  const auto reward = [](float cue, const Arrays& action) {
    return -std::abs(value_in(action) - (cue > 1 ? 0.5 : -0.5));
  };
  const Bandit bandit(parse_spaces("1", "box:1"), reward, {}, {1, 2});
  EXPECT_NEAR(value_in(bandit.answer(1)), -0.5, 0.1);
  EXPECT_NEAR(value_in(bandit.answer(2)), 0.5, 0.1);
}

class ActionCritic : public ::testing::Test {
 protected:
  ActionCritic() {
    for (const auto& [name, tensor] : nn::parameters(critic.slow_heads))
      tensor.copy_(random.normal(tensor.sizes().vec()));
    critic.deviation.fill_(2);
    critic.mean.fill_(1);
  }
  Tensor predictions() const { return critic.value(features, action, 0.5); }

  Random random;
  nn::Initializer init{0};
  dreamer::ActionCritic critic{{.inputs = 3, .units = 8, .layers = 1}, 6, init};
  Tensor features = random.normal({5, 3});
  Tensor action = random.normal({5, 6});
};

TEST_F(ActionCritic, ItsScaleFollowsTheReturnsThatCountAndItsPredictionsStay) {
  const Tensor before = predictions();
  const Tensor returns = nn::to_tensor(Array::floats({10, 1000, 14}));
  const Tensor scaled = critic.standardize(returns, nn::to_tensor(Array::floats({1, 0, 1})), 0.5);
  // An even mixture of the old, with a mean square of 5, and the new, with one of 148.
  const double deviation = std::sqrt((5 + 148) / 2.0 - 6.5 * 6.5);
  EXPECT_NEAR(number(critic.mean), 6.5, 1e-5);
  EXPECT_NEAR(number(critic.deviation), deviation, 1e-5);
  EXPECT_NEAR(number(scaled[2]), (14 - 6.5) / deviation, 1e-5);
  EXPECT_TRUE(close(predictions(), before, 1e-5));
}

TEST_F(ActionCritic, ValuesAChoiceWithTheRestOfTheActionHeld) {
  const nn::ActionLayout layout(
      {{"a", Field::discrete(3)}, {"b", Field::discrete(2)}, {"c", Field::bounded({-1}, {1})}});
  const nn::Head& head = critic.slow_heads[0];
  const Tensor values = dreamer::choice_values(head, features, action, layout);
  for (int64_t choice = 0; choice < 5; ++choice) {
    const Tensor changed = action.clone();
    (choice < 3 ? changed.slice(1, 0, 3) : changed.slice(1, 3, 5)).zero_();
    changed.select(1, choice).fill_(1);
    const Tensor expected = head({at::cat({features, changed}, 1)}).squeeze(1);
    EXPECT_TRUE(close(values.select(1, choice), expected, 1e-5)) << choice;
  }
}

TEST_F(ActionCritic, IsLeftAsItWasByABatchThatIsNotFiniteOrHasNothingToCount) {
  const Tensor before = predictions();
  critic.standardize(at::full({2}, INFINITY), at::full({2}, 1.0F), 0.5);
  critic.standardize(at::full({2}, 3.0F), at::zeros({2}), 0.5);
  EXPECT_EQ(number(critic.mean), 1);
  EXPECT_EQ(number(critic.deviation), 2);
  EXPECT_TRUE(close(predictions(), before, 0));
}

TEST(Standardising, FollowsTheReplayOnlyWithoutDreams) {
  const Spaces spaces = parse_spaces("2", "discrete:2");
  Config config = tiny_config();
  config.horizon = 0;
  config.standardize_obs = true;
  Batch batch = random_batch(spaces, config, 0);
  const auto statistics_after = [&](int updates) {
    const auto agent = dreamer::make_agent(spaces, config);
    for (int i = 0; i < updates; ++i) agent->update(batch, 0);
    const Arrays weights = agent->weights();
    return std::pair(nn::to_tensor(weights.at("observation.mean")),
                     nn::to_tensor(weights.at("observation.deviation")));
  };
  Tensor seen = nn::to_tensor(batch.observation.at(kObservation)) * 10 + 30;
  seen.select(1, 1).fill_(7);
  batch.observation[kObservation] = nn::to_array(seen);

  const auto [mean, deviation] = statistics_after(600);
  EXPECT_TRUE(close(mean, seen.mean(0), 0.01));
  EXPECT_TRUE(close(deviation[0], (seen - seen.mean(0)).square().mean(0).sqrt()[0], 0.01));
  EXPECT_EQ(number(deviation[1]), 1);

  config.horizon = 2;
  EXPECT_EQ(number(statistics_after(3).first[0]), 0);
}

}  // namespace
}  // namespace reverie::testing

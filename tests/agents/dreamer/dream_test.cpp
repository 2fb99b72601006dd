#include "agents/dreamer/testing.h"
#include "base/errors.h"

namespace reverie::testing {
namespace {

constexpr int64_t kBurnIn = 3;
constexpr int64_t kHorizon = 4;

Arrays dream(const Agent& agent, const Batch& batch, DreamActions actions) {
  return agent.dream(batch, {.burn_in = kBurnIn, .horizon = kHorizon, .actions = actions});
}

TEST(Dream, ReplaysTheActionsFromTheLastStepSeen) {
  const Spaces spaces = parse_spaces("3", "discrete:5");
  const Batch batch = random_batch(spaces, tiny_config(), 0);
  const Arrays outputs =
      dream(*random_agent(spaces, tiny_config()), batch, DreamActions::kReplayed);
  const Tensor stored = nn::to_tensor(batch.action.at(kAction)).view({batch.steps, batch.rows});
  EXPECT_TRUE(output(outputs, "actions_ints_sampled").equal(stored.slice(0, kBurnIn - 1)));
}

TEST(Dream, EachEntryDependsOnlyOnWhatCameBefore) {
  const Spaces spaces = parse_spaces("3", "box:1");
  const auto agent = random_agent(spaces, tiny_config());
  const Batch batch = random_batch(spaces, tiny_config(), 0);
  const auto states = [&](const Batch& given) {
    const Arrays outputs = dream(*agent, given, DreamActions::kReplayed);
    return at::cat({output(outputs, "h_states"), output(outputs, "z_states_prior").flatten(2)}, 2);
  };
  /// The first entry of the dream that changes with one step of the data.
  const auto first_change = [&](Arrays Batch::* part, int64_t step) {
    Batch changed = batch;
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (float& value :
           (changed.*part)
               .begin()
               ->second.values<float>()
               .subspan((step * batch.rows + row) * (part == &Batch::action ? 1 : 3), 1)) {
        value = value > 0 ? -50 : 50;
      }
    }
    const Tensor differs = (states(changed) != states(batch)).flatten(1).any(1);
    return number(differs.any()) == 0 ? -1 : number(differs.to(at::kInt).argmax());
  };
  EXPECT_EQ(first_change(&Batch::observation, kBurnIn - 1), 0);
  EXPECT_EQ(first_change(&Batch::observation, kBurnIn), -1);
  EXPECT_EQ(first_change(&Batch::action, kBurnIn - 2), 0);
  EXPECT_EQ(first_change(&Batch::action, kBurnIn - 1), 1);
  EXPECT_EQ(first_change(&Batch::action, kBurnIn + 1), 3);
}

// Both crash in RLlib.
TEST(Dream, TakesRandomContinuousActionsAndGreyImages) {
  const Spaces spaces = parse_spaces("32x16x1", "box:40");
  const auto agent = random_agent(spaces, tiny_config());
  const Batch batch = random_batch(spaces, tiny_config(), 0);
  agent->update(batch, 0);
  const Arrays outputs = dream(*agent, batch, DreamActions::kRandom);
  EXPECT_EQ(output(outputs, "observations_dreamed").sizes().vec(),
            (Shape{kHorizon + 1, 3, 32, 16, 1}));
  const Tensor actions = output(outputs, "actions_random").slice(0, 1);
  EXPECT_NEAR(number(actions.min()), -0.95, 0.05);
  EXPECT_NEAR(number(actions.max()), 0.95, 0.05);
}

TEST(Dream, WithoutBurnInStartsFromTheLearnedState) {
  const Spaces spaces = parse_spaces("3", "discrete:2");
  const auto agent = random_agent(spaces, tiny_config());
  const Arrays outputs = agent->dream(Batch(spaces, 0, 2), {.burn_in = 0, .horizon = 2});
  const Tensor start = nn::to_tensor(agent->weights().at("world_model.dynamics.initial_h")).tanh();
  EXPECT_TRUE(output(outputs, "h_states")[0][1].equal(start));
}

TEST(Dream, RefusesTooFewSteps) {
  const Spaces spaces = parse_spaces("3", "discrete:2");
  const Batch batch(spaces, kBurnIn + kHorizon - 1, 1);
  EXPECT_THROW(dream(*random_agent(spaces, tiny_config()), batch, DreamActions::kReplayed),
               InputError);
}

}  // namespace
}  // namespace reverie::testing

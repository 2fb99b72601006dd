// A reward of 1 a step at gamma 0.9 is worth 10 if episodes are only cut off, and less before a
// true end. The observation is the number of the step, so the end is visible either way.
#include "agents/dreamer/testing.h"
#include "replay/replay.h"
#include "replay/testing.h"

namespace reverie::testing {
namespace {

constexpr int64_t kLength = 6;

/// The learned value of each of an episode's steps.
std::vector<double> learned_values(bool terminates, int64_t horizon) {
  const Spaces spaces = Spaces::of(Field::discrete(kLength + 1), Field::discrete(2));
  const auto at_step = [](int64_t t) { return Arrays{{kObservation, Array::integer(t)}}; };
  // Without dreams, nothing teaches the value of an observation that no step ever follows.
  const int64_t period = horizon == 0 && !terminates ? kLength : kLength + 1;
  Rng rng(0);
  Replay replay(spaces, 1, 1000);
  for (int episode = 0; episode < 50; ++episode) {
    start_episode(replay, 0, at_step(0));
    for (int64_t t = 1; t <= kLength; ++t) {
      append_step(replay, 0, {{kAction, Array::integer(rng.below(2))}},
                  {.observation = at_step(t % period),
                   .reward = 1,
                   .terminated = t == kLength && terminates,
                   .truncated = t == kLength && !terminates});
    }
  }

  const OptimizerConfig fast{.learning_rate = Schedule::constant(3e-3)};
  const auto agent = dreamer::make_agent(spaces, {.model_size = "micro",
                                                  .horizon = horizon,
                                                  .gamma = 0.9,
                                                  .world_model = fast,
                                                  .critic = fast});
  for (int update = 0; update < 1000; ++update) agent->update(replay.sample(8, 8, rng), 0);

  constexpr int64_t kRows = 32;
  Batch episode(spaces, kLength, kRows);
  for (int64_t slot = 0; slot < kLength * kRows; ++slot) {
    put_row(episode.observation, slot, at_step(slot / kRows));
  }
  std::vector<double> values;
  for (int64_t seen = 1; seen <= kLength; ++seen) {
    values.push_back(
        number(output(agent->dream(episode, {.burn_in = seen, .horizon = 1}), "values_dreamed")[0]
                   .mean()));
  }
  return values;
}

class EpisodeEnd : public ::testing::TestWithParam<int64_t> {};

TEST_P(EpisodeEnd, ValuesGoOnPastATruncation) {
  for (const double value : learned_values(false, GetParam())) EXPECT_NEAR(value, 10, 0.5);
}

TEST_P(EpisodeEnd, ValuesFallBeforeATermination) {
  const std::vector<double> values = learned_values(true, GetParam());
  for (int64_t t = 0; t < kLength; ++t) {
    EXPECT_NEAR(values[t], 10 * (1 - std::pow(0.9, kLength - t)), 0.5) << "step " << t;
  }
}

INSTANTIATE_TEST_SUITE_P(Horizons, EpisodeEnd, ::testing::Values(10, 0));

}  // namespace
}  // namespace reverie::testing

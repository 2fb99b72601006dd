// Acting that goes on while the learner does not. `./dev sanitize thread` runs these too.
#include <gtest/gtest.h>

#include <filesystem>

#include "config/config_io.h"
#include "train/relay.h"
#include "train/run.h"

namespace reverie {
namespace {

const std::vector<std::string> kSmall = {"model_size=nano", "batch_size_B=2", "batch_length_T=4",
                                         "horizon_H=2",     "threads=1",      "device=cpu"};

Config small_config(std::vector<std::string> more) {
  more.insert(more.begin(), kSmall.begin(), kSmall.end());
  return load_config({.assignments = more, .env = "Pendulum-v1"});
}

TEST(RealTime, NewWeightsActWithTheStateThatTheOldOnesLeft) {
  const Config config = small_config({});
  const Plan plan(config, open_envs(config)->description());
  const auto agent = plan.make_agent();
  const auto other = Plan(small_config({"seed=1"}), {.spaces = plan.spaces}).make_agent();
  const PolicyOptions options = {.mode = Mode::kExplore, .collects = true};
  const auto follower = agent->policy(options);
  Relay relay(plan, options);
  for (int step = 0; step < 9; ++step) {
    if (step == 4) agent->load_weights(other->weights());
    if (step % 2 == 0) {
      EXPECT_TRUE(relay.offer(*agent));
      EXPECT_FALSE(relay.offer(*other));
    }
    const Arrays observation = as_one_row({{kObservation, Array::floats({0.1 * step, 1, -1})}});
    const Array first(DType::kBool, {1});
    EXPECT_EQ(relay.act(observation, first), follower->act(observation, first)) << step;
  }
}

TEST(RealTime, ActingGoesOnThroughUpdatesEvaluationsAndSaves) {
  const Path out = Path(testing::TempDir()) / ("real-time-" + unique_token());
  {
    TrainingRun run(small_config({"control_rate=2000", "training_ratio=4096", "prefill_steps=8",
                                  "max_episode_steps=20", "evaluation_interval=1",
                                  "evaluation_duration=1", "checkpoint_every_steps=50"}),
                    {.out = out});
    TrainingLoop& loop = run.loop();
    loop.begin({});
    for (int i = 0; i < 2; ++i) loop.iterate();
    loop.finish(/*evaluates=*/false);
    const Scalars metrics = loop.metrics();
    EXPECT_EQ(metrics.at("updates"), 2 * 4096 / 8);
    EXPECT_GT(metrics.at("env_steps"), 50);  // In lock-step it would be 9.
    EXPECT_EQ(metrics.at("env_steps"), metrics.at("replay_size_timesteps"));
    EXPECT_LT(metrics.at("actual_training_ratio"), 4096 / 10);
  }
  std::filesystem::remove_all(out);
}

}  // namespace
}  // namespace reverie

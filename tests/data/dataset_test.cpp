#include "data/dataset.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <set>

#include "replay/replay.h"
#include "replay/testing.h"

namespace reverie::data {
namespace {

/// Step t of episode e observes 100e + t, acts with half of t, and is paid t + 1.
class Data : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Dataset load(Config config, int episodes, int steps, const std::string& end = "terminated",
               bool with_next = true, std::optional<double> held_out = 0) const {
    std::string text =
        fmt::format("obs,action,reward,{},{}\n", end, with_next ? "next_obs" : "note");
    for (int e = 0; e < episodes; ++e) {
      for (int t = 0; t < steps; ++t) {
        text += fmt::format("{}.0,{},{},{},{}\n", 100 * e + t, t / 2.0, t + 1, t + 1 == steps,
                            100 * e + t + 1);
      }
    }
    write_file(path_, text);
    config.data.paths = {path_};
    config.data.held_out = held_out;
    return {RawDataset(config, {.scratch = path_}), config, path_};
  }

  static std::vector<float> values(const Array& array) {
    return {array.values<float>().begin(), array.values<float>().end()};
  }
  static std::vector<float> seen(const auto& batch) {
    return values(batch.observation.at(kObservation));
  }

 private:
  Path path_ = Path(::testing::TempDir()) / fmt::format("reverie-{}.csv", getpid());
};

TEST_F(Data, SlotsHoldTheRewardOfArrivingAndActionsInTheAgentsUnits) {
  const Dataset dataset = load({.action_bounds = std::pair(0.0, 0.5)}, 2, 3);
  Batch slots(dataset.spaces, 5, 1);
  dataset.training.stream->copy(0, 5, slots, 0);
  EXPECT_EQ(seen(slots), (std::vector<float>{0, 1, 2, 3, 100}));
  EXPECT_EQ(values(slots.reward), (std::vector<float>{0, 1, 2, 3, 0}));
  EXPECT_EQ(values(slots.action.at(kAction)), (std::vector<float>{-1, 1, 1, 0, -1}));
  EXPECT_TRUE(std::ranges::equal(slots.terminal.values<bool>(), std::array{0, 0, 0, 1, 0}));
  EXPECT_TRUE(std::ranges::equal(slots.first.values<bool>(), std::array{1, 0, 0, 0, 1}));
}

TEST_F(Data, AWorldModelNeverSeesAnInventedObservationAfterATimeLimit) {
  EXPECT_EQ(load({}, 2, 3, "truncated", false).training.steps(), 4);
  EXPECT_EQ(load({}, 2, 3, "terminated", false).training.steps(), 6);
  EXPECT_EQ(load({.algorithm = "bc"}, 2, 3, "truncated", false).training.steps(), 6);
}

TEST_F(Data, ReturnsRunToTheEndOfTheWholeEpisode) {
  // Long enough to be read in several fragments.
  constexpr int kSteps = 30'000;
  const Dataset dataset = load({.algorithm = "marwil", .gamma = 0.5}, 2, kSteps);
  Shape steps(2 * kSteps);
  std::iota(steps.begin(), steps.end(), 0);
  const std::vector<float> returns = values(dataset.training.gather(steps).returns);
  for (const int64_t step : steps) {
    const auto t = static_cast<double>(step % kSteps);
    ASSERT_NEAR(returns[step], 2 * t + 4 - (kSteps + 2) * std::pow(0.5, kSteps - 1 - t), 0.01)
        << step;
  }
}

TEST_F(Data, AChunkAndItsReturnStopAtTheEpisodesEnd) {
  Config config{.algorithm = "iql", .gamma = 0.5, .normalize_actions = false};
  config.cloning.chunk = 3;
  config.action_bounds = {0, 9};
  for (const std::string end : {"terminated", "truncated"}) {
    const Batch batch = load(config, 2, 4, end).training.gather(Shape{0, 2, 7});
    EXPECT_EQ(values(batch.chunk.at(kAction)),
              (std::vector<float>{0, 1, 1.5, 0.5, 1.5, 1.5, 1, 1.5, 1.5}));
    EXPECT_EQ(values(batch.returns), (std::vector<float>{1 + 2 / 2.0 + 3 / 4.0, 3 + 4 / 2.0, 4}));
    EXPECT_EQ(values(batch.final_observation.at(kObservation)), (std::vector<float>{3, 4, 104}));
    const float goes_on = end == "truncated" ? 1 : 0;
    EXPECT_EQ(values(batch.final_discount), (std::vector<float>{0.125, goes_on / 4, goes_on / 2}));
  }
}

TEST_F(Data, EachLaneGoesOnWhereItEndedAndTogetherTheyCoverTheData) {
  Config config{.algorithm = "bc"};
  config.cloning = {.memory_units = 4, .window = 4, .batch_size = 8};
  const Dataset dataset = load(config, 30, 9);
  std::map<int64_t, float> latest;
  std::set<float> all;
  for (int64_t update = 0; update < 5 * kLanesOfARow; ++update) {
    const Batch batch = dataset.training.batch(config, update);
    const Shape lanes = lanes_in(config, update, 0);
    for (int64_t i = 0; const float value : seen(batch)) {
      const int64_t lane = lanes[i % 2];
      const int step = static_cast<int>(value) % 100;
      EXPECT_EQ(batch.first.values<bool>()[i], step == 0);
      EXPECT_EQ(values(batch.imitation)[i++], step < 9 ? 1 : 0);
      if (latest.contains(lane)) {
        EXPECT_EQ(value, static_cast<int>(latest[lane] + (step == 0 ? 91 : 1)) % 3000);
      }
      all.insert(latest[lane] = value);
    }
  }
  EXPECT_EQ(latest.size(), 2 * kLanesOfARow);
  EXPECT_EQ(all.size(), 300);
}

TEST_F(Data, AHeldOutLossWithMemoryIsOverWholeEpisodes) {
  Config config{.algorithm = "bc"};
  config.cloning = {.memory_units = 4, .window = 4, .batch_size = 8};
  const auto sum = [](const Batch& batch) {
    EXPECT_EQ(batch.steps, 9);
    EXPECT_TRUE(batch.first.values<bool>()[0]);
    return seen(batch)[0];
  };
  EXPECT_DOUBLE_EQ(load(config, 3, 9).training.mean_loss(config, 1000, sum), 100);
}

TEST_F(Data, EachEpochHasEveryStepOnceInANewOrder) {
  const Dataset dataset = load({.algorithm = "bc"}, 7, 9);
  const std::vector<float> all = seen(dataset.training.calibration_batch(1000));
  const std::vector<float> first = seen(dataset.training.shuffled(0, 63, 1));
  const std::vector<float> second = seen(dataset.training.shuffled(63, 63, 1));
  ASSERT_EQ(std::set(all.begin(), all.end()).size(), 63);
  EXPECT_TRUE(std::ranges::is_permutation(first, all) && std::ranges::is_permutation(second, all));
  EXPECT_NE(first, all);
  EXPECT_NE(first, second);
}

TEST_F(Data, ThreadsThatReadAndDrawAtOnceGetWhatOneThreadDoes) {
  // Many blocks to decode, and most of the result on disk.
  Config config{.data = {.memory_mb = 0.2}, .threads = 1};
  const Dataset alone = load(config, 300, 200);
  config.threads = 4;
  const Dataset shared = load(config, 300, 200);
  std::vector<std::future<Batch>> batches(8);
  for (int update = 0; auto& batch : batches) {
    batch = std::async(std::launch::async, &Episodes::batch, &shared.training, config, update++, 0);
  }
  for (int update = 0; auto& batch : batches) {
    EXPECT_EQ(seen(batch.get()), seen(alone.training.batch(config, update++)));
  }
}

TEST_F(Data, WholeEpisodesAreHeldOut) {
  const Dataset dataset = load({.algorithm = "bc"}, 30, 5, "terminated", true, std::nullopt);
  std::set<int> held;
  for (const float value : seen(dataset.held_out.calibration_batch(1000)))
    held.insert(static_cast<int>(value) / 100);
  EXPECT_EQ(held.size(), 3);
  EXPECT_EQ(dataset.training.steps(), 27 * 5);
  for (const float value : seen(dataset.training.calibration_batch(1000)))
    EXPECT_FALSE(held.contains(static_cast<int>(value) / 100));
}

TEST_F(Data, DemonstrationsAreNeverEvicted) {
  const Dataset dataset = load({}, 2, 5);
  for (const double share : {0.0, 0.6}) {
    Replay replay(dataset.spaces, 1, 30,
                  {.demonstrations = dataset.training.stream, .least_share = share});
    const Arrays played = {{kObservation, Array::floats({-1})}};
    start_episode(replay, 0, played);
    for (int i = 0; i < 1000; ++i)
      append_step(replay, 0, {{kAction, Array::floats({0})}}, {.observation = played});
    Rng rng(0);
    const std::vector<float> drawn = seen(replay.sample(1, 4000, rng));
    EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 11);
    EXPECT_NEAR(std::ranges::count(drawn, -1), 4000 * (1 - std::max(share, 0.25)), 150);

    // They are 10 of the 40 steps, and are imitated that much however often they are drawn.
    const Batch batch = replay.sample(3, 4000, rng);
    const std::vector<float> weights = values(batch.imitation);
    for (size_t i = 0; const float value : seen(batch)) {
      const bool is_shown = value >= 0 && static_cast<int>(value) % 100 < 5;
      EXPECT_FLOAT_EQ(weights[i++], is_shown ? 0.25 / std::max(share, 0.25) : 0);
    }
  }
}

}  // namespace
}  // namespace reverie::data

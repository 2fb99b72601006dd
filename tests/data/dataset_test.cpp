#include "data/dataset.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <set>

#include "replay/replay.h"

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
    replay.start_episode(0, played);
    for (int i = 0; i < 1000; ++i)
      replay.append(0, {{kAction, Array::floats({0})}}, {.observation = played});
    Rng rng(0);
    const std::vector<float> drawn = seen(replay.sample(1, 4000, rng));
    EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 11);
    EXPECT_NEAR(std::ranges::count(drawn, -1), 4000 * (1 - std::max(share, 0.25)), 150);
  }
}

}  // namespace
}  // namespace reverie::data

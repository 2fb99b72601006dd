#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "config/config_io.h"
#include "spaces/space.h"

namespace reverie {
namespace {

Config quick(const std::vector<std::string>& assignments) {
  return load_config({.presets = {"quick"}, .assignments = assignments});
}

TEST(Schedule, IsLinearBetweenPointsAndHeldAfterTheLast) {
  const Schedule rate = load_config({.assignments = {"actor_lr=[[0,0.4],[5e4,0.4],[100_000,1]]"}})
                            .actor.learning_rate;
  EXPECT_DOUBLE_EQ(rate.at(0), 0.4);
  EXPECT_DOUBLE_EQ(rate.at(50'000), 0.4);
  EXPECT_DOUBLE_EQ(rate.at(75'000), 0.7);
  EXPECT_DOUBLE_EQ(rate.at(1e9), 1);
}

TEST(Config, APresetsStopConditionsYieldToTheUsers) {
  EXPECT_EQ(quick({}).stop.env_steps, 100'000);
  EXPECT_TRUE(quick({}).stop.when_solved);

  const StopConfig own = quick({"stop.updates=5"}).stop;
  EXPECT_EQ(own.updates, 5);
  EXPECT_FALSE(own.env_steps || own.when_solved);

  for (const char* without_target : {"stop.eval_return=null", "evaluation_interval=0"}) {
    EXPECT_EQ(quick({without_target}).stop.env_steps, 100'000);
    EXPECT_FALSE(quick({without_target}).stop.when_solved);
  }
}

TEST(Config, ATargetAloneKeepsThePresetsBudget) {
  const StopConfig stop = quick({"stop.eval_return=7"}).stop;
  EXPECT_EQ(stop.eval_return, 7);
  EXPECT_EQ(stop.env_steps, 100'000);
  EXPECT_FALSE(stop.when_solved);
}

TEST(Config, OnNumbersQuickDreamsOnlyWhenAsked) {
  EXPECT_EQ(quick({"env=CartPole-v1"}).horizon, 0);
  EXPECT_EQ(quick({"env=CartPole-v1"}).batch_size, 64);
  EXPECT_EQ(quick({"env=CartPole-v1", "data.path=a.csv"}).horizon, 0);
  EXPECT_EQ(quick({"data.path=a.csv"}).horizon, 0);
  EXPECT_EQ(quick({"env=CartPole-v1", "horizon_H=3"}).batch_size, 16);
  EXPECT_TRUE(quick({"env=CartPole-v1", "horizon_H=3"}).soft_continues);
}

Config quick_on(const std::string& observation, const std::vector<std::string>& assignments) {
  return for_observation(quick(assignments), parse_spaces(observation, "discrete:2").observation);
}

TEST(Config, QuickDreamsOnImagesWithALargerModel) {
  const Config seeing = quick_on("64x64x3", {});
  EXPECT_TRUE(seeing.dreams() && seeing.brighten_images);
  EXPECT_EQ(seeing.sizes().classes, 16);

  const Config blind = quick_on("4", {});
  EXPECT_FALSE(blind.dreams() || blind.brighten_images);
  EXPECT_EQ(blind.sizes().classes, 8);
}

TEST(Config, TheUsersSettingsChangeOnlyThemselvesOnImages) {
  Json expected = config_to_json(quick_on("64x64x3", {}));
  expected.update({{"horizon_H", 11}, {"replay_value_scale", 0.5}});
  EXPECT_EQ(config_to_json(quick_on("64x64x3", {"horizon_H=11", "replay_value_scale=0.5"})),
            expected);
  EXPECT_EQ(quick_on("64x64x3", {"replay_value_scale=0.5"}).replay_value_scale, 0.5);
  EXPECT_THROW(quick_on("4", {"replay_value_scale=0.5"}), InputError);

  EXPECT_EQ(quick({"horizon_H=0"}).changes_for_images,
            std::vector<std::string>{"brighten_images=true"});
  EXPECT_FALSE(quick_on("64x64x3", {"pixel_range=[0,9]"}).brighten_images);
}

TEST(Config, WhatNeedsDreamsIsRefusedWithoutThem) {
  for (const auto& [assignment, cause] :
       {std::pair("replay_value_scale=1", "training with imagination"),
        {"batch_length_T=1", "2 or more"},
        {"return_normalization_decay=1", "below 1"}}) {
    const std::vector<std::string> assignments = {"horizon_H=0", assignment};
    EXPECT_THAT([&] { quick(assignments); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

TEST(Config, ALaterSizeReplacesEarlierPartsButNotItsOwnLayers) {
  EXPECT_EQ(quick({}).sizes().classes, 8);
  EXPECT_EQ(quick({"model_size=XS"}).sizes().classes, 32);
  EXPECT_EQ(quick({"model.classes=5", "model_size=XS"}).sizes().classes, 5);
}

TEST(Config, TakesRllibsAliases) {
  const Config config =
      quick({"num_envs_per_env_runner=7", "use_float16=False", "num_gpus_per_learner=0"});
  EXPECT_EQ(config.num_envs, 7);
  EXPECT_EQ(config.device, "cpu");
}

TEST(Config, SuggestsTheNearestName) {
  for (const auto& [typed, meant] : {std::pair("traning_ratio", "training_ratio"),
                                     {"batchsize", "batch_size_B"},
                                     {"horizon", "horizon_H"},
                                     {"capacity", "replay_buffer_config.capacity"},
                                     {"stop.env_step", "stop.env_steps"},
                                     {"Gama", "gamma"}}) {
    const std::string assignment = fmt::format("{}=1", typed);
    EXPECT_THAT(
        [&] { quick({assignment}); },
        testing::ThrowsMessage<InputError>(testing::HasSubstr(fmt::format("mean '{}'", meant))));
  }
}

TEST(Presets, AdroitsRatesRiseFromFourTenthsOfTheDefaultsToThreeTimes) {
  const Config config = load_config({.presets = {"adroit-xl"}, .assignments = {"num_learners=4"}});
  for (const auto& [step, factor] :
       {std::pair(0, 0.4), {50'000, 0.4}, {75'000, 1.7}, {100'000, 3}}) {
    EXPECT_NEAR(config.world_model.learning_rate.at(step), factor * 1e-4, 1e-15) << step;
    EXPECT_NEAR(config.actor.learning_rate.at(step), factor * 3e-5, 1e-15) << step;
    EXPECT_NEAR(config.critic.learning_rate.at(step), factor * 3e-5, 1e-15) << step;
  }
}

}  // namespace
}  // namespace reverie

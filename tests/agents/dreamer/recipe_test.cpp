// The 2025 recipe. parity_test.cpp holds a whole update against the author's.
#include "agents/dreamer/testing.h"
#include "kernels/targets.h"

namespace reverie::testing {
namespace {

Config of_size(const std::string& size) { return {.recipe = 2025, .model_size = size}; }

TEST(Recipe2025, HasThePublishedParameterCounts) {
  const std::vector<std::tuple<std::string, int64_t, int64_t>> table = {
      {"1m", 637381, 686456},         {"12m", 9724165, 10492616},   {"25m", 21762181, 23487016},
      {"50m", 38584325, 41646984},    {"100m", 86580997, 93463624}, {"200m", 153714181, 165942536},
      {"400m", 345390085, 372887176},
  };
  for (const auto& [size, vector, image] : table) {
    Config config = of_size(size);
    EXPECT_EQ(dreamer::count_parameters(parse_spaces("4", "discrete:2"), config).total(), vector);
    for (const bool strided : {false, true}) {
      config.strided_convolutions = strided;
      EXPECT_EQ(dreamer::count_parameters(parse_spaces("64x64x3", "discrete:6"), config).total(),
                image);
    }
  }
}

TEST(Recipe2025, HasTheAuthorsCountsPartByPart) {
  const auto parts = [](const Spaces& spaces, const std::string& size) {
    const dreamer::Networks all(spaces, of_size(size).sizes(), nn::Initializer::shapes_only());
    const dreamer::WorldModel& world = all.world_model;
    using nn::parameter_count;
    return Shape{parameter_count(world.dynamics),
                 parameter_count(world.encoder),
                 parameter_count(world.decoder),
                 parameter_count(world.reward),
                 parameter_count(world.continuation),
                 parameter_count(all.actor),
                 parameter_count(all.critic),
                 dreamer::count_parameters(spaces, of_size(size)).total()};
  };
  EXPECT_EQ(parts(parse_spaces("24", "box:6"), "1m"),
            (Shape{364416, 10112, 51096, 57663, 41153, 50316, 66111, 640867}));
  EXPECT_EQ(
      parts(parse_spaces("64x64x3", "discrete:17"), "200m"),
      (Shape{95495168, 3492864, 20282115, 10749183, 10488833, 12606481, 12850431, 165965075}));
}

TEST(Recipe2025, StartsByTheFanIn) {
  const auto agent = dreamer::make_agent(parse_spaces("64x64x3", "box:20"), of_size("1m"));
  for (const auto& [name, array] : agent->weights()) {
    SCOPED_TRACE(name);
    const Tensor x = nn::to_tensor(array);
    if (x.dim() == 1 || name.ends_with("critic.out.weight") ||
        name.ends_with("reward.out.weight")) {
      EXPECT_EQ(number((x != (name.ends_with("gain") ? 1 : 0)).sum()), 0);
      continue;
    }
    const bool is_grouped = name.ends_with("hidden") || name.ends_with("gates") ||
                            name.ends_with("images.0.from_h.weight");
    int64_t fan_in = (is_grouped ? 8 : 1) * x.size(0);
    if (x.dim() == 4) fan_in = 25 * x.size(name.starts_with("world_model.encoder") ? 3 : 0);
    const double scale = name.starts_with("actor") && name.ends_with("out.weight") ? 0.01 : 1;
    const double deviation = scale / std::sqrt(fan_in);
    EXPECT_NEAR(number(x.std()), deviation, 4 * deviation / std::sqrt(x.numel()));
    EXPECT_LE(number(x.abs().max()), 2.0001 * 1.1369 * deviation);
  }
}

TEST(Recipe2025, FreshHeadsPredictExactlyZero) {
  const Spaces spaces = parse_spaces("3", "box:2");
  Config config = of_size("1m");
  config.batch_size = 5;
  config.batch_length = 3;
  for (const std::string& instructions : kernels::instruction_sets()) {
    kernels::use_instruction_set(instructions);
    for (const char* path : {"fused", "plain"}) {
      config.kernels = path;
      const Arrays dream =
          dreamer::make_agent(spaces, config)
              ->dream(random_batch(spaces, config, 0), {.burn_in = 3, .horizon = 4});
      EXPECT_GT(number(output(dream, "h_states").abs().max()), 0);
      for (const char* name : {"rewards_dreamed", "values_dreamed"})
        EXPECT_EQ(number(output(dream, name).abs().max()), 0) << instructions << path << name;
    }
  }
  kernels::use_instruction_set(kernels::instruction_sets().front());
}

TEST(Recipe2025, APolicysStatesAreThoseThatAnUpdateGoesOnFrom) {
  const Spaces spaces = parse_spaces("3", "box:2");
  Config config = tiny_config(2025);
  config.batch_length = 2;
  const auto agent = random_agent(spaces, config);
  const auto policy = agent->policy({.rows = config.batch_size, .mode = Mode::kExplore});
  const auto h_of = [&](const Array& states) {
    return dreamer::State::unpacked(nn::to_tensor(states), {4, 4}).h.slice(0, 0, config.batch_size);
  };
  config.batch_length = 1;
  const Batch seen = random_batch(spaces, config, 0);
  policy->act(seen.observation, seen.first);

  config.batch_length = 2;
  Batch batch = random_batch(spaces, config, 1);
  batch.previous_action = policy->act(seen.observation, seen.first);
  batch.previous_state = policy->states();
  policy->act(seen.observation, seen.first);  // The next h does not depend on what is seen.
  agent->update(batch, 0);
  EXPECT_TRUE(close(h_of(agent->states()), h_of(policy->states()), 2e-4));
  EXPECT_FALSE(close(h_of(batch.previous_state), h_of(policy->states()), 1e-2));
}

}  // namespace
}  // namespace reverie::testing

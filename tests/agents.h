#pragma once

#include "agents/cloning/agent.h"
#include "agents/dreamer/testing.h"
#include "agents/registry.h"
#include "base/rows.h"

/// Each kind of agent, for tests of what holds for them all.
namespace reverie::testing {

struct Kind {
  std::string algorithm;
  std::string observation;
  std::string action;
  bool is_curious = false;
  int64_t recipe = 2023;
  bool dreams = true;
  bool decodes_images = true;
  int64_t memory_units = 0;
  std::optional<int64_t> chunk;
  std::string data;  // For Dreamer: "shown" beside an environment, or "alone".

  /// Images come with everything else beside them.
  Spaces spaces() const {
    Spaces parsed = parse_spaces(observation, action);
    if (parsed.observation.at(kObservation).is_image()) {
      parsed.observation["mask"] = {.dtype = DType::kBool, .shape = {3}};
      parsed.observation["speed"] = Field::vector(2);
      parsed.action["torque"] = Field::bounded({-1}, {1});
    }
    return parsed;
  }

  Config config() const {
    Config tiny = tiny_config(recipe);
    tiny.warmup_updates = std::min<int64_t>(tiny.warmup_updates, 2);
    tiny.algorithm = algorithm;
    tiny.use_curiosity = is_curious;
    tiny.intrinsic_rewards_scale = 1;  // The default magnifies the rounding of the bonus's mean.
    if (!dreams) tiny.horizon = 0;
    tiny.decode_images = decodes_images;
    tiny.brighten_images = !dreams;
    tiny.batch_size = 4;
    tiny.cloning.memory_units = memory_units;
    tiny.cloning.chunk = chunk;
    tiny.cloning.averages_weights = chunk.has_value();
    if (!data.empty()) tiny.data.paths = {"steps.csv"};
    if (data == "shown") tiny.env = "Task";
    if (tiny.batch().draw == Draw::kSteps) tiny.batch_length = 1;
    tiny.cloning.hiddens = {16, 16};
    tiny.standardize_obs = true;
    tiny.world_model.learning_rate = {{{.step = 0, .value = 1e-4}, {.step = 10, .value = 1e-3}}};
    tiny.cloning.optimizer = tiny.world_model;
    return tiny;
  }

  /// The end of the names of the optimisers' state that shows the gradients after one update.
  /// Adam's first moments are a tenth of them, but LaProp's keep only their signs.
  std::string gradient_state() const { return recipe == 2025 ? "second_moment" : "first_moment"; }

  Batch batch(uint64_t seed) const {
    Batch drawn = random_batch(spaces(), config(), seed);
    drawn.returns = drawn.reward;
    drawn.final_observation = drawn.observation;
    drawn.final_discount = Array::floats(std::vector(drawn.reward.size(), 0.5));
    drawn.final_distance = Array(DType::kInt64, {drawn.reward.size()});
    std::ranges::fill(drawn.final_distance.values<int64_t>(), chunk.value_or(1));
    std::vector<Arrays> actions;
    for (int64_t k = 0; k < chunk.value_or(1); ++k)
      actions.push_back(random_batch(spaces(), config(), seed + k).action);
    drawn.chunk = join_rows(actions);
    if (memory_units > 0 || !data.empty())
      drawn.imitation = nn::to_array((nn::to_tensor(drawn.reward) > -1).to(at::kFloat));
    return drawn;
  }

  /// With the same weights every time, and every head awake.
  std::unique_ptr<Agent> agent(const Config& chosen,
                               const std::shared_ptr<const nn::Device>& device) const {
    auto made = agent_kind(chosen).make(spaces(), chosen, device);
    Arrays weights = made->weights();
    Rng rng(1);
    for (auto& [name, array] : weights) {
      for (float& value : array.values<float>()) {
        const bool is_scale = name.ends_with("gain") || name.ends_with("deviation") ||
                              name.ends_with("unit") || name.starts_with("squared") ||
                              name.starts_with("observation.peak");
        value = (is_scale ? 1.0F : 0.0F) + static_cast<float>(rng.uniform(-0.2, 0.2));
      }
      if (recipe == 2025 && array.shape() == Shape{nn::kBins}) {  // The outer bins are huge.
        array = nn::to_array(-((at::arange(nn::kBins) - 130) / 3).square().clamp_max(60));
      }
    }
    made->load_weights(weights);
    return made;
  }
};

inline std::ostream& operator<<(std::ostream& out, const Kind& kind) {
  return out << kind.algorithm << "_" << kind.observation << (kind.is_curious ? "_curious" : "")
             << (kind.recipe == 2025 ? "_2025" : "") << (kind.dreams ? "" : "_without_dreams")
             << (kind.decodes_images ? "" : "_without_decoder")
             << (kind.memory_units > 0 ? "_memory" : "") << (kind.chunk ? "_flow" : "")
             << (kind.data.empty() ? "" : "_data_" + kind.data);
}

inline auto every_kind() {
  return ::testing::Values(
      Kind{"dreamer", "5", "discrete:3"}, Kind{"dreamer", "3", "box:2"},
      Kind{"dreamer", "16x20x3", "discrete:3"}, Kind{"dreamer", "3", "box:2", true},
      Kind{"bc", "16x20x3", "discrete:3"}, Kind{"marwil", "3", "box:2"},
      Kind{"dreamer", "16x20x3", "discrete:3", true, 2025},
      Kind{"dreamer", "3", "box:2", false, 2023, false},
      Kind{"dreamer", "16x20x3", "discrete:3", true, 2023, false},
      Kind{"dreamer", "16x20x3", "discrete:3", false, 2023, true, false},
      Kind{
          .algorithm = "iql", .observation = "3", .action = "box:2", .memory_units = 8, .chunk = 3},
      Kind{.algorithm = "iql", .observation = "16x20x3", .action = "discrete:3", .chunk = 1},
      Kind{.algorithm = "dreamer",
           .observation = "3",
           .action = "box:2",
           .dreams = false,
           .data = "shown"},
      Kind{.algorithm = "dreamer",
           .observation = "16x20x3",
           .action = "discrete:3",
           .data = "alone"});
}

/// Array by array.
inline void expect_close(const Arrays& actual, const Arrays& expected, double tolerance,
                         const std::string& suffix = "") {
  int compared = 0;
  for (const auto& [name, array] : expected) {
    if (!name.ends_with(suffix)) continue;
    const Tensor wanted = nn::to_tensor(array).to(at::kDouble);
    EXPECT_TRUE(close(nn::to_tensor(actual.at(name)), wanted, tolerance)) << name;
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

/// A metric near 0 may be what is left of terms of about 1, and `slack` allows for their rounding.
inline void expect_close(const Scalars& actual, const Scalars& expected, double tolerance,
                         double slack = 0) {
  EXPECT_FALSE(expected.empty());
  for (const auto& [name, value] : expected) {
    EXPECT_NEAR(actual.at(name), value, tolerance * std::abs(value) + slack) << name;
  }
}

}  // namespace reverie::testing

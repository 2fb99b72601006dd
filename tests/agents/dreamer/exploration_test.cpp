#include "agents/dreamer/exploration.h"

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

nn::ActionLayout choice_and_value() {
  return nn::ActionLayout({{"a", Field::discrete(3)}, {"b", Field::bounded({-1}, {1})}});
}

TEST(Exploration, ALoneRowGoesRoundAllFourTemperatures) {
  std::vector<double> seen;
  for (int64_t step = 0; step <= 2048; step += 512)
    seen.push_back(
        number(dreamer::varied_exploration(choice_and_value(), 0, step, {.first = 0, .count = 1})
                   .temperature));
  EXPECT_TRUE(close(nn::to_tensor(Array::floats(seen)),
                    nn::to_tensor(Array::floats({0.5, 0.9, 1.6, 2.9, 0.5})), 1e-6));
}

TEST(Exploration, LearnersShareTheTemperaturesOutAsOneLearnersRowsDo) {
  const auto temperatures = [](Slice rows) {
    return dreamer::varied_exploration(choice_and_value(), 0, 0, rows).temperature;
  };
  EXPECT_TRUE(close(temperatures({.first = 2, .count = 2}),
                    temperatures({.first = 0, .count = 4}).slice(0, 2), 0));
}

TEST(Exploration, NoiseHasTheActorsDistributionAndPersistsOnlyWhereItIsHot) {
  const auto [before, temperature] =
      dreamer::varied_exploration(choice_and_value(), 0, 6, {.first = 0, .count = 40000});
  const Tensor after =
      dreamer::varied_exploration(choice_and_value(), 0, 7, {.first = 0, .count = 40000}).noise;
  for (const bool is_hot : {false, true}) {
    const Tensor rows = (temperature.squeeze(1) > 1) == is_hot;
    const Tensor uniform = before.select(1, 0).masked_select(rows);
    const Tensor normal = before.select(1, 1).masked_select(rows);
    EXPECT_NEAR(number(uniform.mean()), 0.5, 0.01);
    EXPECT_NEAR(number(uniform.var()), 1.0 / 12, 0.005);
    EXPECT_NEAR(number(normal.square().mean()), 1, 0.05);
    // In this step, two of pink noise's six terms change.
    EXPECT_NEAR(number((normal * after.select(1, 1).masked_select(rows)).mean()),
                is_hot ? 4.0 / 6 : 0, 0.05);
  }
}

TEST(Exploration, ATemperatureFlattensChoicesAndWidensValues) {
  Spaces spaces = parse_spaces("3", "box:1");
  spaces.action["gear"] = Field::discrete(3);
  ModelSize size = tiny_config().sizes();
  size.actor_unimix = false;
  nn::Initializer init(0);
  const dreamer::Actor actor(spaces.action, {.inputs = 3, .units = 8, .layers = 1}, size, init);
  Random random;
  const nn::Inputs features = {random.normal({5, 3})};
  const Tensor noise = at::full({5, 2}, 0.7F);
  const dreamer::ActionSample plain = actor.sample(features, noise);
  const dreamer::ActionSample hot = actor.sample(features, noise, {}, at::full({5, 1}, 2.0F));

  const Tensor roots = plain.probs.sqrt();
  EXPECT_TRUE(close(hot.probs, roots / roots.sum(1, /*keepdim=*/true), 1e-5));
  const Tensor mean = actor.mode(features).select(1, 3);
  EXPECT_TRUE(close(hot.action.select(1, 3) - mean, 2 * (plain.action.select(1, 3) - mean), 1e-5));
}

}  // namespace
}  // namespace reverie::testing

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

TEST(Networks, HaveRllibsParameterCounts) {
  struct Row {
    std::string size;
    int64_t world_vector, world_image, actor_vector, actor_image, critic;
  };
  const std::vector<Row> table = {
      {"nano", 9492, 26795, 578, 646, 4879},
      {"micro", 34148, 117907, 3202, 3334, 11551},
      {"mini", 166596, 622883, 20738, 20998, 37183},
      {"XXS", 1022084, 3827011, 147970, 148486, 180607},
      {"XS", 2435076, 7538979, 328706, 329734, 393727},
      {"S", 7493380, 15687811, 1051650, 1053702, 1181439},
      {"M", 16206084, 32461635, 2135042, 2137606, 2297215},
      {"L", 37802244, 68278275, 4136450, 4139526, 4331007},
      {"XL", 108353796, 181558659, 9449474, 9453574, 9708799},
  };
  for (const Row& row : table) {
    SCOPED_TRACE(row.size);
    const Config config{.model_size = row.size};
    const auto vector = dreamer::count_parameters(parse_spaces("4", "discrete:2"), config);
    const auto image = dreamer::count_parameters(parse_spaces("64x64x3", "discrete:6"), config);
    EXPECT_EQ(vector.world_model, row.world_vector);
    EXPECT_EQ(vector.actor, row.actor_vector);
    EXPECT_EQ(vector.critic, row.critic);
    EXPECT_EQ(image.world_model, row.world_image);
    EXPECT_EQ(image.actor, row.actor_image);
    EXPECT_EQ(image.critic, row.critic);
  }
}

// RLlib's normal is not truncated, its convolutions have the wrong fans, and some biases are
// random.
TEST(Networks, StartAsTheAuthorsDo) {
  const Arrays weights = dreamer::make_agent(parse_spaces("64x64x3", "box:2"), {})->weights();
  for (const auto& [name, array] : weights) {
    if (name == "return_percentiles") continue;
    SCOPED_TRACE(name);
    const Tensor x = nn::to_tensor(array);
    if (x.dim() == 1 || name.ends_with("critic.out.weight") ||
        name.ends_with("reward.out.weight")) {
      EXPECT_EQ(number((x != (name.ends_with("gain") ? 1 : 0)).sum()), 0);
      continue;
    }
    const auto fans = static_cast<double>((x.size(0) + x.size(-1)) * (x.dim() == 4 ? 16 : 1));
    const double deviation = std::sqrt(2 / fans);
    const double error = 4 * deviation / std::sqrt(x.numel());
    EXPECT_NEAR(number(x.mean()), 0, error);
    EXPECT_NEAR(number(x.std()), deviation, error);
    EXPECT_LE(number(x.abs().max()), 2.0001 * deviation / 0.87962566);
  }
  EXPECT_EQ(weights.at("slow_critic.blocks.0.weight"), weights.at("critic.blocks.0.weight"));
  EXPECT_NE(weights.at("actor.main.blocks.0.weight"), weights.at("critic.blocks.0.weight"));
}

/// The mean that the networks see for an observation that is `value` everywhere.
double scaled(const Field& field, std::optional<bool> symlog, double value) {
  const nn::ObservationScale scale({{"x", field}}, {.symlog = symlog}, nn::Statistics::kNone);
  const Tensor x = nn::to_tensor(allocate({{"x", field}}, 1).at("x")).fill_(value);
  const dreamer::Observations seen = scale.to_model({{"x", nn::to_array(x)}});
  EXPECT_TRUE(close(scale.from_model(seen).at("x"), x, 1e-6));
  return number((field.is_image() ? seen.images[0] : seen.vector).mean());
}

TEST(ObservationScale, AppliesSymlogAsAsked) {
  EXPECT_NEAR(scaled(Field::vector(2), std::nullopt, -9), -std::log(10), 1e-6);
  EXPECT_EQ(scaled(Field::vector(2), false, -9), -9);
  EXPECT_EQ(scaled(Field::image(16, 16, 1), std::nullopt, 255), 1);
  EXPECT_NEAR(scaled(Field::image(16, 16, 1), true, 255), std::log(2), 1e-6);
}

TEST(ObservationScale, ScalesFloatImagesByTheirRangeOrElseBySymlog) {
  EXPECT_NEAR(scaled({.shape = {5, 5, 1}, .low = {2}, .high = {10}}, std::nullopt, 2.001), 0.000125,
              1e-7);
  EXPECT_NEAR(scaled({.shape = {5, 5, 1}}, std::nullopt, 999), std::log(1000), 1e-5);
}

TEST(ObservationScale, StandardisesOnlyMeasurementsThatMove) {
  nn::ObservationScale scale({{"a", Field::discrete(2)}, {"b", Field::vector(2)}},
                             {.symlog = false}, nn::Statistics::kFixed);
  const auto rows = [](const std::vector<double>& b) {
    const Tensor values = nn::to_tensor(Array::floats(b)).view({-1, 2});
    return Arrays{{"a", nn::to_array(at::arange(values.size(0)))}, {"b", nn::to_array(values)}};
  };
  scale.calibrate(rows({1, 7, 5, 7}));
  const dreamer::Observations seen = scale.to_model(rows({9, 8}));
  EXPECT_EQ(nn::to_array(seen.vector[0]), Array::floats({1, 0, 3, 1}));
  EXPECT_EQ(nn::to_array(scale.from_model(seen).at("b")[0]), Array::floats({9, 8}));
}

TEST(ObservationScale, BrightensAnImageUntilItsPeakIsWhite) {
  const Space space = {{"x", Field::image(16, 16, 1)}};
  const auto image = [](int value) {
    return Arrays{{"x", nn::to_array(at::full({1, 16, 16, 1}, value, at::kByte))}};
  };
  const auto five_in = [&](const nn::ObservationScale& scale) {
    const dreamer::Observations seen = scale.to_model(image(5));
    EXPECT_EQ(nn::to_array(scale.from_model(seen).at("x")), image(5).at("x"));
    return number(seen.images[0].max());
  };
  nn::ObservationScale running(space, {.brightens = true}, nn::Statistics::kNone);
  running.calibrate(image(10));
  EXPECT_NEAR(five_in(running), 0.5, 1e-6);
  EXPECT_EQ(number(running.to_model(image(200)).images[0].max()), 1);
  running.follow(nn::to_tensors(image(20)));
  running.follow(nn::to_tensors(image(1)));
  EXPECT_NEAR(five_in(running), 0.25, 1e-6);

  nn::ObservationScale fixed(space, {}, nn::Statistics::kRunning);
  fixed.calibrate(image(10));
  EXPECT_NEAR(five_in(fixed), 5.0 / 255, 1e-6);
  nn::ObservationScale told(space, {.pixel_range = {{0, 50}}, .brightens = true},
                            nn::Statistics::kNone);
  told.calibrate(image(10));
  EXPECT_NEAR(five_in(told), 0.1, 1e-6);
}

TEST(ObservationScale, AnImageWithNoBoundsKeepsItsValues) {
  const Field depths{.dtype = DType::kFloat32, .shape = {16, 16, 1}};
  const Arrays far = {{"x", nn::to_array(at::full({1, 16, 16, 1}, 7.5F))}};
  nn::ObservationScale scale({{"x", depths}}, {.symlog = false, .brightens = true},
                             nn::Statistics::kNone);
  scale.calibrate(far);
  EXPECT_EQ(number(scale.to_model(far).images[0].min()), 7.5);
}

}  // namespace
}  // namespace reverie::testing

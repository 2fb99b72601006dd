#include "agents/dreamer/projector.h"

#include "agents/dreamer/testing.h"

namespace reverie::testing {
namespace {

Spaces image_and_speed() {
  Spaces spaces = parse_spaces("16x16x3", "box:2");
  spaces.observation["speed"] = Field::vector(2);
  return spaces;
}

Config without_image_decoders() {
  Config config = tiny_config();
  config.decode_images = false;
  return config;
}

// The figures are those of NM512/r2dreamer at 546e4fa, with these tensors in place of its
// projector's and its encoder's outputs: the metric loss/barlow, and the gradient of its total.
TEST(BarlowLoss, AgreesWithR2Dreamer) {
  const Tensor i = at::arange(64 * 256).to(at::kDouble).view({64, 256});
  const Tensor target = (0.001 * i * i).sin().to(at::kFloat);
  target.select(1, 5).fill_(2);
  const Tensor predicted = ((0.002 * i * i).cos() + 0.5 * target + 3).to(at::kFloat);
  const Tensor loss = dreamer::barlow_loss(predicted.requires_grad_(), target);
  (0.05 * loss).backward();
  EXPECT_NEAR(number(loss), 89.80663, 1e-3);
  EXPECT_NEAR(number(predicted.grad().norm()), 0.1407605, 2e-6);
  EXPECT_TRUE(close(
      predicted.grad()[7].slice(0, 3, 7),
      nn::to_tensor(Array::floats({1.069626e-3, -8.113384e-4, 1.276679e-6, 8.322453e-4})), 1e-5));
}

TEST(Projector, PredictsOnlyTheImagesEmbeddingAndLeavesItAlone) {
  nn::Initializer init(0);
  const dreamer::Projector projector(6, 4, init);
  Random random;
  const Tensor features = random.normal({50, 6}).requires_grad_();
  const Tensor embeddings = random.normal({50, 7}).requires_grad_();
  const Tensor loss = projector.loss({features}, embeddings);
  EXPECT_TRUE(
      close(loss, dreamer::barlow_loss(features.mm(projector.weight.value), embeddings.slice(1, 3)),
            1e-5));
  loss.backward();
  EXPECT_GT(number(features.grad().norm()), 0);
  EXPECT_FALSE(embeddings.grad().defined());
}

TEST(Projector, HasThePapersScaleUnlessTheEmbeddingIsNarrow) {
  nn::Initializer init(0);
  EXPECT_EQ(dreamer::Projector(2, 1024, init).scale(), 0.05);
  EXPECT_EQ(dreamer::Projector(2, 256, init).scale(), 0.05);
  EXPECT_EQ(dreamer::Projector(2, 64, init).scale(), 0.2);
}

TEST(Projector, TakesThePlaceOfTheImageDecodersInTheLoss) {
  const auto agent = random_agent(image_and_speed(), without_image_decoders());
  const Arrays before = agent->weights();
  for (const auto& [name, array] : before)
    EXPECT_FALSE(name.starts_with("world_model.decoder.images"));
  agent->update(random_batch(image_and_speed(), tiny_config(), 0), 0);
  EXPECT_NE(agent->weights().at("world_model.projector.weight"),
            before.at("world_model.projector.weight"));
  const auto term = [&](const std::string& name) {
    return agent->metrics().at("WORLD_MODEL_L_" + name);
  };
  const auto width = static_cast<double>(before.at("world_model.projector.weight").shape()[1]);
  const double scale = 0.05 * 256 / width;
  EXPECT_NEAR(term("prediction"),
              term("decoder") + scale * term("barlow") + term("reward") + term("continue"), 1e-4);
}

TEST(Projector, DreamsShowAllButTheImages) {
  for (const int64_t horizon : {4, 0}) {
    Config config = without_image_decoders();
    config.horizon = horizon;
    const Arrays dream =
        random_agent(image_and_speed(), config)
            ->dream(random_batch(image_and_speed(), config, 0), {.burn_in = 2, .horizon = 3});
    EXPECT_TRUE(dream.contains("observations_dreamed_t0_to_H_BxT/speed"));
    EXPECT_FALSE(dream.contains("observations_dreamed_t0_to_H_BxT/observation"));
    EXPECT_TRUE(output(dream, "values_dreamed").isfinite().all().item<bool>());
  }
}

}  // namespace
}  // namespace reverie::testing

#include "nn/runtime/precision.h"

#include "agents.h"
#include "nn/layers.h"
#include "nn/ops/convolution.h"
#include "nn/ops/gpu_math.h"
#include "nn/optimizer.h"
#include "nn/pretend_gpu.h"
#include "nn/runtime/device.h"

namespace reverie::testing {
namespace {

TEST(Precision, ProductsAndConvolutionsRoundTheirArguments) {
  nn::Initializer init(0);
  nn::Linear layer(1, 1, init);
  const nn::UpOutput convolution(1, 1, nn::Convolution::kNarrow, init);
  layer.weight.value.detach().fill_(1);
  convolution.kernel.detach().fill_(1);
  // bfloat16 keeps 7 bits after the point, and float16 keeps 10.
  const Tensor x = at::full({1, 1}, 1 + 0x1p-9F + 0x1p-13F);
  const nn::KernelScope kernels(Kernels::kFused);
  for (const auto& [name, kept] :
       {std::pair("bfloat16", 1.0), {"float16", 1 + 0x1p-9}, {"float32", number(x)}}) {
    const nn::PrecisionScope scope(nn::precision_named(name));
    for (const Tensor& y :
         {layer({x}), nn::repeated(layer)({x}), convolution(x.view({1, 1, 1, 1}))}) {
      EXPECT_EQ(y.scalar_type(), at::kFloat);
      EXPECT_EQ(number(y.max()), kept) << name;
    }
  }
}

// Summed in bfloat16, 64 steps' gradients would be off by about 1%, and rounded once by 0.17%.
TEST(GpuPrecision, TheStepsGradientsAreSummedInFloat32) {
  Random random;
  const Tensor x = random.normal({64, 16, 40}).to(at::kBFloat16).to(at::kFloat);
  const Tensor dy = random.normal({64, 16, 24}).to(at::kBFloat16).to(at::kFloat);
  const nn::GpuMathScope math(/*tf32=*/false);
  const Tensor rows = dy.flatten(0, 1).to(at::kDouble);
  for (const auto& device : {nn::cpu_device(), gpu()}) {
    for (const Kernels kernels : {Kernels::kFused, Kernels::kPlain}) {
      const nn::DeviceScope place(*device);
      const nn::KernelScope scope(kernels);
      const nn::PrecisionScope precision(at::kBFloat16);
      nn::Initializer init(0);
      const nn::Linear layer(40, 24, init);
      const nn::Linear looped = nn::repeated(layer);
      std::vector<Tensor> steps;
      for (const Tensor& step : x.to(device->place()).unbind()) steps.push_back(looped({step}));
      at::stack(steps).backward(dy.to(device->place()));
      EXPECT_TRUE(close(layer.weight.value.grad().cpu(),
                        x.flatten(0, 1).t().to(at::kDouble).mm(rows), 0.002))
          << name_of(kernels) << " on " << device->place();
      EXPECT_TRUE(close(layer.bias.value.grad().cpu(), rows.sum(0), 1e-6));
    }
  }
}

class ScaledLoss : public ::testing::Test {
 protected:
  /// The gradient passes through float16. Returns the scale after the step.
  double step(double gradient) {
    optimizer.backward(x.to(at::kHalf).to(at::kFloat).sum() * gradient);
    optimizer.step();
    return optimizer.metrics("X").at("X_loss_scale");
  }

  Tensor x = at::zeros({1}).requires_grad_();
  nn::Optimizer optimizer{{{"x", x}}, {.clip = 1, .scales_loss = true}};
};

TEST_F(ScaledLoss, SavesAGradientFromUnderflowAndIsUndoneBeforeClipping) {
  EXPECT_EQ(step(1e-8), 1e4);
  EXPECT_NEAR(optimizer.metrics("X").at("X_gradients_maxabs_after_clipping"), 1e-8, 1e-11);
}

TEST_F(ScaledLoss, HalvesAtAnOverflowAndDoublesAfterAThousandGoodSteps) {
  // float16 ends at 65,504.
  EXPECT_EQ(step(20), 5000);
  EXPECT_EQ(step(20), 2500);
  EXPECT_EQ(optimizer.skipped_in_a_row(), 2);
  for (int i = 0; i < 500; ++i) ASSERT_EQ(step(20), 2500);
  EXPECT_EQ(optimizer.skipped_in_a_row(), 0);
  EXPECT_EQ(step(30), 1250);
  for (int i = 1; i <= 4000; ++i)
    ASSERT_EQ(step(1), std::min(1e4, 1250 * std::pow(2, i / 1000))) << i;
  for (int i = 0; i < 40; ++i) step(NAN);
  EXPECT_FLOAT_EQ(step(NAN), 1e-4);
}

class MixedPrecision : public ::testing::TestWithParam<Kind> {};

TEST_P(MixedPrecision, StaysNearFloat32) {
  const Kind& kind = GetParam();
  const auto gradient = [&](const char* precision) {
    Config config = kind.config();
    config.precision = precision;
    config.world_model.learning_rate = config.actor.learning_rate = config.critic.learning_rate =
        config.cloning.optimizer.learning_rate = Schedule::constant(0);
    config.train_actor = config.train_critic = false;  // A dream soon takes another course.
    const auto agent = kind.agent(config, nn::cpu_device());
    for (int i = 0; i < 12; ++i) agent->update(kind.batch(0), 0);  // The loss scale settles.
    EXPECT_EQ(agent->skipped_in_a_row(), 0);
    return agent->metrics().at(!config.about().has_world_model
                                   ? "POLICY_gradients_global_norm"
                                   : "WORLD_MODEL_gradients_global_norm");
  };
  const double exact = gradient("float32");
  for (const char* precision : {"bfloat16", "float16"}) {
    const double rounded = gradient(precision);
    EXPECT_NE(rounded, exact);
    EXPECT_NEAR(rounded, exact, 0.05 * exact) << precision;
  }
}

INSTANTIATE_TEST_SUITE_P(Agents, MixedPrecision, every_kind(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace reverie::testing

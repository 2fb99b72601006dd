#include "nn/optimizer.h"

#include "kernels/targets.h"
#include "nn/pretend_gpu.h"
#include "nn/runtime/device.h"
#include "nn/testing.h"

namespace reverie::testing {
namespace {

/// Runs `test` on the plain path, on the fused one with each instruction set, and on a GPU.
void on_every_path(const auto& test) {
  test();
  const nn::KernelScope scope(Kernels::kFused);
  for (const std::string& name : kernels::instruction_sets()) {
    SCOPED_TRACE(name);
    kernels::use_instruction_set(name);
    test();
  }
  kernels::use_instruction_set(kernels::instruction_sets().front());
  const auto device = gpu();
  const nn::DeviceScope place(*device);
  test();
  const nn::KernelScope own(gpu_has_kernels() ? Kernels::kCuda : Kernels::kFused);
  test();
}

TEST(CpuAndGpuOptimizer, FollowsAdamWithClipping) {
  on_every_path([] {
    constexpr double kClip = 5;
    constexpr double kEpsilon = 1e-2;
    Random random;
    const Tensor a = random.normal({3, 7}).requires_grad_();
    const Tensor b = random.normal({5}).requires_grad_();
    const auto joined = [&] { return at::cat({a.flatten(), b}); };
    Tensor expected = joined().detach().to(at::kDouble);
    Tensor m = expected * 0;
    Tensor v = expected * 0;

    nn::Optimizer optimizer({{"a", a}, {"b", b}}, {.epsilon = kEpsilon, .clip = kClip});
    for (int step = 1; step <= 6; ++step) {
      const Tensor gradient = random.normal({26}) * (step % 2 == 0 ? 10 : 0.1);  // Clipped in turn.
      const double rate = 0.1 / step;
      optimizer.backward(joined().dot(gradient));
      optimizer.set_learning_rate(rate);
      optimizer.step();

      const double norm = number(gradient.norm());
      const Tensor g = gradient.to(at::kDouble) * std::min(1.0, kClip / (norm + 1e-6));
      m = 0.9 * m + 0.1 * g;
      v = 0.999 * v + 0.001 * g * g;
      expected = expected - rate * (m / (1 - std::pow(0.9, step))) /
                                ((v / (1 - std::pow(0.999, step))).sqrt() + kEpsilon);
      EXPECT_TRUE(close(joined().detach(), expected, 1e-6));
      const Scalars metrics = optimizer.metrics("X");
      EXPECT_NEAR(metrics.at("X_gradients_global_norm"), norm, 1e-4);
      EXPECT_NEAR(metrics.at("X_gradients_maxabs_after_clipping"), number(g.abs().max()), 1e-5);
      EXPECT_EQ(metrics.at("X_learning_rate"), rate);
    }
  });
}

TEST(CpuAndGpuOptimizer, FollowsLapropWithEachTensorClippedByItself) {
  on_every_path([] {
    Random random;
    const Tensor a = random.normal({3, 7}).requires_grad_();
    const Tensor b = (0.01 * random.normal({40})).requires_grad_();  // Only this one is clipped.
    const auto joined = [&] { return at::cat({a.flatten(), b}); };
    Tensor expected = joined().detach().to(at::kDouble);
    Tensor m = expected * 0;
    Tensor v = expected * 0;

    nn::Optimizer optimizer({{"a", a}, {"b", b}},
                            {.laprop = true, .epsilon = 1e-2, .adaptive_clip = 0.3});
    optimizer.set_learning_rate(0.1);
    for (int step = 1; step <= 3; ++step) {
      const Tensor gradient = 0.1 * random.normal({61});
      optimizer.backward(joined().dot(gradient));
      optimizer.step();

      const Tensor g = gradient.to(at::kDouble);
      g.slice(0, 21).mul_(0.3 * expected.slice(0, 21).norm() / g.slice(0, 21).norm());
      v = 0.999 * v + 0.001 * g * g;
      m = 0.9 * m + 0.1 * g / ((v / (1 - std::pow(0.999, step))).sqrt() + 1e-2);
      expected = expected - 0.1 * m / (1 - std::pow(0.9, step));
      EXPECT_TRUE(close(joined().detach(), expected, 1e-6));
    }
  });
}

TEST(CpuAndGpuOptimizer, SkipsAndCountsAGradientThatIsNotFinite) {
  on_every_path([] {
    const Tensor x = at::zeros({20}, nn::floats()).requires_grad_();
    nn::Optimizer optimizer({{"x", x}}, {.clip = 1});
    optimizer.set_learning_rate(0.1);
    for (const float poison : {NAN, INFINITY}) {
      optimizer.backward(x.sum() + x[3] * poison);
      optimizer.step();
      EXPECT_EQ(number(x.abs().sum()), 0);
    }
    // Adam's first step moves every value by the learning rate.
    optimizer.backward(x.sum());
    optimizer.step();
    EXPECT_TRUE(close(x.detach(), at::full({20}, -0.1, nn::floats()), 1e-6));
    EXPECT_EQ(optimizer.metrics("X").at("X_skipped_steps"), 2);
  });
}

TEST(Optimizer, LeavesOtherParametersAlone) {
  const Tensor own = at::full({2}, 1.0F).requires_grad_();
  const Tensor other = at::full({2}, 3.0F).requires_grad_();
  nn::Optimizer optimizer({{"own", own}}, {});
  optimizer.backward(own.dot(other));
  EXPECT_TRUE(own.grad().equal(other));
  EXPECT_FALSE(other.grad().defined());
}

}  // namespace
}  // namespace reverie::testing

// Each fused operation against its plain twin: on every instruction set that this CPU has, and as a
// CUDA kernel on a real or a pretend GPU.
#include <ATen/ops/eye.h>
#include <ATen/ops/tensor.h>

#include <functional>

#include "kernels/targets.h"
#include "nn/layers.h"
#include "nn/operators.h"
#include "nn/ops/activation.h"
#include "nn/ops/convolution.h"
#include "nn/ops/matmul.h"
#include "nn/ops/normal.h"
#include "nn/ops/pool.h"
#include "nn/ops/restart.h"
#include "nn/ops/squares.h"
#include "nn/ops/twohot.h"
#include "nn/pretend_gpu.h"
#include "nn/runtime/device.h"
#include "nn/testing.h"

namespace reverie::testing {
namespace {

using Tensors = std::vector<Tensor>;
using Operation = std::function<Tensor(const Tensors&)>;

// Both sides round to float32 (6e-8) in sums of up to a few thousand terms, in different orders.
constexpr double kTolerance = 2e-5;
// For results that cancel to nearly nothing, from terms of about 1.
constexpr double kSlack = 2e-5;

// On either side of whole vectors of 4, 8 and 16 lanes, and of a warp.
const std::vector<int64_t> kWidths = {1, 3, 4, 7, 8, 9, 16, 17, 31, 33, 64, 130, 200, 255};

/// On the current device.
Tensor here(const Tensor& x) { return x.to(nn::floats().device()); }

/// The parameter is an instruction set, or "cuda".
class Fused : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    nn::set_threads(3);  // Shares of unequal size.
    if (GetParam() != "cuda") return kernels::use_instruction_set(GetParam());
    if (!gpu_has_kernels()) GTEST_SKIP() << "built without nvcc";
    device = gpu();
    fused = Kernels::kCuda;
  }
  void TearDown() override {
    kernels::use_instruction_set(kernels::instruction_sets().front());
    nn::set_threads(1);
  }

  /// The output, and each input's gradient under a fixed random weighting of it.
  Tensors run(Kernels kernels, const Operation& operation, Tensors inputs) const {
    const bool is_plain = kernels == Kernels::kPlain;
    const nn::DeviceScope place(is_plain ? nn::current_device() : *device);
    const nn::KernelScope scope(kernels);
    for (Tensor& input : inputs) input = here(input).detach().requires_grad_();
    const Tensor output = operation(inputs);
    const Tensor weighting = Random().normal(output.sizes().vec());
    const auto calls = operators_of([&] { output.backward(weighting); });
    EXPECT_EQ(count_of(calls, "Fused") == 0, is_plain);
    for (const char* twin :
         {"Silu", "LayerNorm", "Rsqrt", "Sigmoid", "Softmax", "Mm", "Bmm", "Where", "Convolution"})
      EXPECT_TRUE(is_plain || count_of(calls, twin + std::string("Backward")) == 0) << twin;
    Tensors results = {output.detach().cpu()};
    for (const Tensor& input : inputs) results.push_back(input.grad().cpu());
    return results;
  }

  void expect_twins(const Operation& operation, const Tensors& inputs,
                    double tolerance = kTolerance) const {
    const Tensors actual = run(fused, operation, inputs);
    const Tensors plain = run(Kernels::kPlain, operation, inputs);
    for (size_t i = 0; i < plain.size(); ++i) {
      EXPECT_TRUE(close(actual[i], plain[i], tolerance, kSlack))
          << "result " << i << " for " << inputs[0].sizes();
    }
  }

  static nn::Norm norm(const Tensor& gain, const Tensor& shift, bool is_rms = false) {
    nn::Norm made(1, nn::Initializer(0).with_rms_layers(is_rms));
    made.gain.value = gain;
    made.shift.value = shift;
    return made;
  }

  /// Not contiguous.
  Tensor strided(int64_t rows, int64_t width) { return random.normal({width, rows}).t(); }

  Random random;
  std::shared_ptr<const nn::Device> device = nn::cpu_device();
  Kernels fused = Kernels::kFused;
};

/// What only one kind of device has kernels for.
class CpuFused : public Fused {};
class CudaFused : public Fused {};

TEST_P(CpuFused, Tanh) {
  const Operation tanh = [](const Tensors& x) { return nn::tanh(x[0]); };
  for (const int64_t width : kWidths) {
    for (const double scale : {1e-3, 1.0, 50.0}) expect_twins(tanh, {scale * strided(300, width)});
  }
  const nn::KernelScope scope(Kernels::kFused);
  EXPECT_TRUE(std::isnan(number(nn::tanh(at::full({1, 1}, NAN)))));
}

TEST_P(CpuFused, Product) {
  for (const auto [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{{1, 1, 1},
                                                                               {5, 3, 2},
                                                                               {16, 300, 200},
                                                                               {23, 64, 64},
                                                                               {31, 17, 81},
                                                                               {1700, 260, 70},
                                                                               {300, 530, 1070}}) {
    const Tensor start = random.normal({rows, columns});
    for (const Tensor& a : {random.normal({rows, depth}), strided(rows, depth)}) {
      for (const Tensor& b : {random.normal({depth, columns}), strided(depth, columns)}) {
        const Tensor expected = a.to(at::kDouble).mm(b.to(at::kDouble));
        const Tensor out = start.clone();
        nn::matmul(a, b, out, /*add=*/true);
        EXPECT_TRUE(close(out, expected + start, 1e-6)) << rows << "x" << depth << "x" << columns;
        nn::matmul(a, b, out.fill_(NAN));
        EXPECT_TRUE(close(out, expected, 1e-6)) << rows << "x" << depth << "x" << columns;
      }
    }
  }
}

TEST_P(CpuFused, ProductInBfloat16) {
  const nn::PrecisionScope scope(at::kBFloat16);
  const auto rounded = [](const Tensor& x) { return x.to(at::kBFloat16).to(at::kDouble); };
  for (const auto& [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{
           {1, 1, 1}, {5, 3, 2}, {16, 1101, 200}, {23, 64, 64}, {31, 17, 81}, {1700, 513, 70}}) {
    const Tensor start = random.normal({rows, columns});
    const Tensor sparse = random.normal({rows, depth, 2}).select(2, 0);
    for (const Tensor& a : {random.normal({rows, depth}), strided(rows, depth), sparse}) {
      for (const Tensor& b : {random.normal({depth, columns}), strided(depth, columns)}) {
        const Tensor out = start.clone();
        nn::matmul(a, b, out, /*add=*/true);
        EXPECT_TRUE(close(out, rounded(a).mm(rounded(b)) + start, 1e-6)) << rows << "x" << depth;
      }
    }
  }
  // Two ties, the largest float, and a NaN that rounding by addition would turn into zero.
  const Tensor edges = at::tensor({0x3F808000, 0x3F818000, 0x7F7FFFFF, 0x7FFFFFFF}, at::kInt);
  const Tensor a = edges.view(at::kFloat).unsqueeze(1);
  const Tensor out = at::zeros({4, 1});
  nn::matmul(a, at::full({1, 1}, 1.0F), out);
  EXPECT_TRUE(out.to(at::kDouble).allclose(rounded(a), 0, 0, /*equal_nan=*/true)) << out;
}

TEST_P(CpuFused, SumOfSquares) {
  for (const int64_t width : {1, 17, 512, 5000})
    expect_twins([](const Tensors& x) { return nn::sum_of_squares(x[0]); }, {strided(30, width)});
}

TEST_P(CpuFused, Convolutions) {
  using enum nn::Convolution;
  for (const nn::Convolution form : {kNarrow, kWide, kWideStrided}) {
    for (const auto [images, height, width, few, many] : std::vector<std::array<int64_t, 5>>{
             {1, 2, 2, 1, 5}, {9, 18, 22, 3, 8}, {7, 12, 6, 20, 70}}) {
      nn::Initializer init(0);
      nn::DownBlock down(few, many, form, init);
      nn::UpOutput up(many, few, form, init);
      const Operation there_and_back = [&](const Tensors& x) {
        down.kernel = x[1];
        up.kernel = x[2];
        up.bias = x[3];
        return up(down(x[0]));
      };
      expect_twins(there_and_back, {random.normal({images, height, width, few}), down.kernel,
                                    up.kernel, random.normal({few})});
    }
  }
}

// So many values that the second layer has its input remade, and does not keep it.
TEST_P(CpuFused, LayerAfterALargeNorm) {
  const Operation operation = [](const Tensors& x) {
    return nn::linear({nn::norm_silu(x[0], norm(x[1], x[2]))}, {x[3]});
  };
  expect_twins(operation, {random.normal({4100, 128}), random.normal({128}), random.normal({128}),
                           random.normal({128, 3})});
}

TEST_P(Fused, NormSilu) {
  for (const bool is_rms : {false, true}) {
    const Operation operation = [&](const Tensors& x) {
      return nn::norm_silu(x[0], norm(x[1], x[2], is_rms));
    };
    for (const int64_t width : kWidths) {
      const Tensor gain = random.normal({width});
      const Tensor shift = random.normal({width});
      if (width == 1 && !is_rms) {  // It is just its shift, and libtorch's gradients are noise.
        const Tensors results = run(fused, operation, {strided(5, 1), gain, shift});
        EXPECT_TRUE(close(results[0], (shift * shift.sigmoid()).expand({5, 1}), kTolerance));
        EXPECT_LE(number(results[1].norm() + results[2].norm()), kSlack);
        continue;
      }
      expect_twins(operation, {strided(501, width), gain, shift});
      expect_twins(operation, {1e6 * random.normal({2, 3, width}), 200 * gain, shift});
      expect_twins(operation, {at::zeros({2, width}), gain, shift});
    }
  }
}

TEST_P(Fused, BlockGruInALoop) {
  for (const int64_t rows : {3, 200}) {
    for (const int64_t each : {1, 7, 17, 64}) {
      const int64_t units = kGroups * each;
      for (const bool repeats : {false, true}) {
        const Operation operation = [&](const Tensors& x) {
          nn::Initializer init(0);
          nn::BlockGru gru(5, units, init.with_rms_layers(true));
          gru.hidden.value = x[2];
          gru.gates.value = x[3];
          gru.bias.value = x[4];
          if (repeats) gru = nn::repeated(gru);
          return gru(gru(x[0], x[1]), x[1]);
        };
        expect_twins(operation,
                     {strided(rows, units), strided(rows, 5), random.normal({each + 5, units}),
                      0.3 * random.normal({each, 3 * units}), random.normal({3 * units})});
      }
    }
  }
}

TEST_P(Fused, GruGate) {
  const Operation operation = [](const Tensors& x) {
    return nn::gru_gate(x[0], norm(x[1], x[2]), x[3]);
  };
  for (const int64_t width : kWidths) {
    const Tensor gain = random.normal({3 * width});
    const Tensor shift = random.normal({3 * width});
    expect_twins(operation, {strided(200, 3 * width), gain, shift, strided(200, width)});
    expect_twins(operation, {strided(5, 3 * width), gain, 200 * shift.sign(), strided(5, width)});
  }
}

TEST_P(Fused, Sample) {
  for (const int64_t width : kWidths) {
    for (const double scale : {1.0, 300.0}) {
      const Tensor logits = scale * random.normal({101, 5, width});
      const Tensor uniform = random.uniform({101, 5});
      uniform[0].fill_(0);
      uniform[1].fill_(std::nextafter(1.0F, 0.0F));
      expect_twins([&](const Tensors& x) { return nn::sample(x[0], here(uniform)).dense(); },
                   {logits});
      expect_twins([&](const Tensors& x) { return nn::sample(x[0], here(uniform)).probs; },
                   {logits});
    }
  }
}

TEST_P(Fused, SamplesFollowTheirProbabilities) {
  const nn::DeviceScope place(*device);
  const nn::KernelScope scope(fused);
  constexpr int64_t kDraws = 100'000;
  const Tensor logits =
      nn::to_tensor(Array::floats({std::log(3.0), 0, -1000})).expand({kDraws, 1, 3});
  const Tensor shares = nn::sample(logits, random.uniform({kDraws, 1})).dense().mean(0);
  const std::array expected = {0.99 * 0.75 + 0.01 / 3, 0.99 * 0.25 + 0.01 / 3, 0.01 / 3};
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(number(shares[i]), expected[i], 4 * std::sqrt(expected[i] / kDraws));
  }
}

TEST_P(Fused, Twohot) {
  const Tensor targets = 8 * random.normal({300, 2});
  targets.select(1, 0).slice(0, 0, 5).copy_(nn::to_tensor(Array::floats({0, 20, -20, 1e9, -1e9})));
  for (const double scale : {1.0, 20.0}) {
    const Tensor logits = scale * strided(300, nn::kBins);
    expect_twins([](const Tensors& x) { return nn::Twohot().mean(x[0]); }, {logits});
    expect_twins([&](const Tensors& x) { return nn::Twohot().loss(x[0], here(targets)); },
                 {logits});
    expect_twins([](const Tensors& x) { return nn::Twohot{true}.mean(x[0]); }, {logits});
  }
}

TEST_P(Fused, LinearOfMixedInputs) {
  constexpr int64_t kRows = 700;
  const Tensor classes = (random.uniform({kRows, 4}) * 6).to(at::kLong) - 1;  // Some are "none".
  const Operation operation = [&](const Tensors& x) {
    const nn::OneHot z{.classes = here(classes), .class_count = 5, .probs = x[3]};
    const nn::Premultiplied first{.product = nn::linear({x[4]}, {x[0]}), .width = 2};
    return nn::linear({first, x[2], z}, {x[0]}, {x[1]});
  };
  for (const int64_t width : kWidths) {
    expect_twins(operation, {random.normal({2 + 7 + 20, width}), random.normal({width}),
                             strided(kRows, 7), random.uniform({kRows, 4, 5}), strided(kRows, 2)});
  }
}

TEST_P(Fused, RepeatedLayerInALoop) {
  for (const int64_t rows : {3, 200}) {  // Short uses wait for each other; tall ones do not.
    const Tensor classes = (random.uniform({rows, 2}) * 3).to(at::kLong);
    const Operation operation = [&](const Tensors& x) {
      nn::Initializer init(0);
      nn::Linear layer(9 + 6, 9, init);
      layer.weight.value = x[0];
      const nn::Linear looped = nn::repeated(layer);
      Tensor h = x[1];
      for (int t = 0; t < 5; ++t) {
        h = looped({h, nn::OneHot{.classes = here(classes), .class_count = 3}}).tanh();
      }
      return h;
    };
    expect_twins(operation, {0.3 * random.normal({15, 9}), random.normal({rows, 9})});
  }
}

TEST_P(Fused, NanStaysInItsRow) {
  const nn::DeviceScope place(*device);
  const nn::KernelScope scope(fused);
  const Tensor logits = random.normal({3, nn::kBins});
  const Tensor targets = random.normal({3, 1});
  logits[0][7].fill_(NAN);
  targets[1].fill_(NAN);
  EXPECT_EQ(nn::to_array(nn::Twohot().loss(logits, targets).isnan().flatten().to(at::kFloat)),
            Array::floats({1, 1, 0}));
  const Tensor classes = nn::sample(logits.unsqueeze(1), random.uniform({3, 1})).classes;
  EXPECT_GE(number(classes.min()), 0);
  EXPECT_LT(number(classes.max()), nn::kBins);
}

TEST_P(Fused, EvenOddsOnHugeBinsMeanExactlyZero) {
  const nn::DeviceScope place(*device);
  const nn::KernelScope scope(fused);
  EXPECT_EQ(number(nn::Twohot{true}.mean(at::zeros({1, nn::kBins}, nn::floats()))), 0);
}

TEST_P(CudaFused, SampleNormal) {
  for (const int64_t width : kWidths) {
    const Tensor noise = random.normal({50, width + 1});
    const auto draw = [&](const Tensors& x) {
      return nn::sample_normal(x[0], x[1], here(noise).slice(1, 1), 0.1);
    };
    const Tensors inputs = {strided(50, width), 3 * random.normal({50, width})};
    expect_twins([&](const Tensors& x) { return draw(x).values; }, inputs);
    expect_twins([&](const Tensors& x) { return draw(x).mean * draw(x).deviation; }, inputs);
  }
}

TEST_P(CudaFused, RestartInALoop) {
  const Tensor first = random.uniform({3, 9}) < 0.4;
  const Tensor uniform = random.uniform({3, 9, 2});
  const Tensor start = at::tensor({-1L, 0L}).unsqueeze(0);
  for (const int64_t width : kWidths) {
    const Operation operation = [&](const Tensors& x) {
      const nn::OneHot start_z{.classes = here(start), .class_count = width};
      const nn::Restart restart(x[0], start_z);
      std::pair state(x[0], start_z);
      Tensors seen;
      for (int t = 0; t < 3; ++t) {
        const auto [h, z] = restart(here(first[t]), state.first, state.second);
        seen.insert(seen.end(), {h, z.dense(), z.classes.to(at::kFloat)});
        state = {h * x[1], nn::sample(x[2], here(uniform[t]))};
      }
      return nn::join(seen);
    };
    expect_twins(operation,
                 {random.normal({1, width}), strided(9, width), random.normal({9, 2, width})});
  }
}

// More rows than teams, so that each team sums the gradients of several.
TEST_P(CudaFused, NormOfManyShortRows) {
  const Operation operation = [](const Tensors& x) {
    return nn::norm_silu(x[0], norm(x[1], x[2]));
  };
  for (const Shape& shape : {Shape{20, 64, 64, 6}, {20, 64, 64, 24}, {1100, 4104}}) {
    const int64_t width = shape.back();
    expect_twins(operation, {random.normal(shape), random.normal({width}), random.normal({width})});
  }
}

TEST_P(CudaFused, MaxPool) {
  for (const int64_t width : kWidths) {  // Whole numbers, so that there are ties.
    expect_twins([](const Tensors& x) { return nn::max_pool(x[0]); },
                 {random.normal({3, 6, 10, width}).round()});
  }
  const nn::DeviceScope place(*device);
  const nn::KernelScope scope(fused);
  const Tensor images = at::eye(4, nn::floats()).view({4, 2, 2, 1});
  EXPECT_EQ(number(nn::max_pool(images.masked_fill(images > 0, NAN)).isnan().sum()), 4);
}

// The twin widens the same rounded values. The kernel rounds its outputs once, and gets a
// rounded gradient, so it is within two half-units in the last place.
TEST_P(CudaFused, ReadAndWriteSixteenBits) {
  const Tensor uniform = random.uniform({40, 3});
  const Tensor targets = 8 * random.normal({40, 2});
  for (const at::ScalarType precision : {at::kBFloat16, at::kHalf}) {
    const double unit = precision == at::kHalf ? 0x1p-11 : 0x1p-8;
    const nn::PrecisionScope scope(precision);
    const auto expect_twin = [&](const Operation& operation, const Tensors& inputs,
                                 bool is_narrow) {
      const Operation narrow = [&](Tensors x) {
        x[0] = x[0].to(precision);
        if (x[0].is_cpu()) return nn::widened(operation(x));
        const Tensor output = operation(x);
        EXPECT_EQ(output.scalar_type(), is_narrow ? precision : at::kFloat);
        return nn::widened(output);
      };
      expect_twins(narrow, inputs, 2 * unit);
    };
    const Tensor x = random.normal({40, nn::kBins});
    for (const int64_t width : {255, 240}) {
      const Tensors layer = {random.normal({40, width}), random.normal({width}),
                             random.normal({width})};
      const Tensor h = random.normal({40, width / 3});
      // The wider of the two comes one column at a time, and beside a state in float32.
      const auto state = [&](const Tensor& old) { return width == 240 ? old.to(precision) : old; };
      expect_twin([](auto& in) { return nn::norm_silu(in[0], norm(in[1], in[2], true)); }, layer,
                  true);
      expect_twin([&](auto& in) { return nn::gru_gate(in[0], norm(in[1], in[2]), state(in[3])); },
                  {layer[0], layer[1], layer[2], h}, true);
      expect_twin([&](auto& in) { return nn::block_gate(in[0], {in[1]}, state(in[2]), 5); },
                  {layer[0], layer[1], h}, true);
    }
    expect_twin(
        [&](auto& in) { return nn::sample(in[0].view({40, 3, -1}), here(uniform)).dense(); }, {x},
        false);
    expect_twin([&](auto& in) { return nn::Twohot().mean(in[0]); }, {x}, false);
    expect_twin([&](auto& in) { return nn::Twohot().loss(in[0], here(targets)); }, {x}, false);
  }
}

const auto kName = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Cpu, Fused, ::testing::ValuesIn(kernels::instruction_sets()), kName);
INSTANTIATE_TEST_SUITE_P(Cpu, CpuFused, ::testing::ValuesIn(kernels::instruction_sets()), kName);
INSTANTIATE_TEST_SUITE_P(Gpu, Fused, ::testing::Values("cuda"), kName);
INSTANTIATE_TEST_SUITE_P(Gpu, CudaFused, ::testing::Values("cuda"), kName);

}  // namespace
}  // namespace reverie::testing

#include "nn/runtime/capture.h"

#include <ATen/record_function.h>
#include <fmt/ranges.h>

#include "agents.h"
#include "nn/layers.h"
#include "nn/runtime/threads.h"

namespace reverie::testing {
namespace {

TEST(Capture, RepeatsOperatorsKernelsAndGradientsOnNewValues) {
  const nn::KernelScope scope(Kernels::kFused);
  nn::Initializer init(0);
  const nn::Block block(3, 5, init);
  const Tensor x = at::zeros({4, 3}).requires_grad_();
  const auto compute = [&] {
    const Tensor y = 0.5 * std::get<0>((-block({x.square()})).sort()).slice(1, 1).sum();
    x.mutable_grad().reset();
    y.backward({}, false, false, {x});
    return at::cat({y.detach().view(1), x.grad().flatten()});
  };
  Tensor result;
  const auto repeat = nn::capture_on_cpu([&] { result = compute(); });
  const Tensor before = result.clone();

  x.detach().copy_(at::arange(12).view({4, 3}).sin());
  repeat();
  EXPECT_FALSE(result.equal(before));
  EXPECT_TRUE(result.equal(compute()));
}

// Each of these has a loop of its own or is cut into shares, in some of these layouts.
TEST(Capture, RepeatsCopiesAndArithmeticOnAnyLayout) {
  nn::set_threads(3);
  Random random;
  for (const Shape& shape : {Shape{1, 1}, {3, 5}, {700, 131}, {1, 70'001}, {70'001, 1}}) {
    const Tensor x = random.normal(shape);
    const Tensor wide = random.normal({shape[0], 2 * shape[1]});
    const auto compute = [&] {
      std::vector<Tensor> results;
      for (const Tensor& y : {wide.narrow(1, 1, shape[1]), wide.slice(1, 0, {}, 2), wide[0][0],
                              wide.narrow(1, 0, 1), x[0], x.t().contiguous().t()}) {
        const Tensor whole = y.expand(shape);
        results.insert(
            results.end(),
            {x + y, y - x, x * y, x / y, x / 3, x.add(y, 0.3), x.clone().mul_(y), (x * y).sigmoid(),
             x.clone().lerp_(y, 0.3), at::where(y > 0, x, y), x.masked_fill(y > 0, 7),
             at::where(x > 0, (9 * y).to(at::kLong), x.to(at::kLong)), at::cat({x, whole}),
             at::cat({whole, x}, -1), at::stack({x, whole}, -1), at::full(shape, 2.5) * y,
             (9 * y).abs().to(at::kByte).to(at::kFloat), x.clone().zero_().add_(y), (x * y).sum()});
      }
      return results;
    };
    std::vector<Tensor> results;
    const auto repeat = nn::capture_on_cpu([&] { results = compute(); });
    x.copy_(random.normal(shape));
    wide.copy_(random.normal(wide.sizes().vec()));
    repeat();
    const nn::SerialOperators serial;
    for (size_t i = 0; const Tensor& expected : compute()) {
      EXPECT_TRUE(results[i].equal(expected)) << "result " << i << " of " << x.sizes();
      ++i;
    }
  }
  nn::set_threads(1);
}

TEST(Capture, ReusesThePlacesOfDroppedTensorsAndItsResultsOutliveIt) {
  nn::set_threads(1);
  const Tensor x = at::zeros({100});
  std::set<const void*> places;
  Tensor y;
  nn::capture_on_cpu([&] {
    y = x;
    for (int i = 0; i < 20; ++i) places.insert((y = y + 1).const_data_ptr());
  });
  EXPECT_EQ(places.size(), 2);
  EXPECT_EQ(number(y.sum()), 2000);
}

TEST(Capture, RepeatsOperatorsThatAreToldWhereToWrite) {
  const Tensor x = at::full({3}, 1.0);
  Tensor sum = at::zeros({3});
  const auto repeat = nn::capture_on_cpu([&] { at::add_out(sum, x, x); });
  x.fill_(5);
  repeat();
  EXPECT_EQ(number(x.sum()), 15);
  EXPECT_EQ(number(sum.sum()), 30);
}

TEST(Threads, PassOnWhatAKernelThrows) {
  nn::set_threads(2);
  EXPECT_THROW(nn::on_kernel_threads(2, [] { throw std::bad_alloc(); }), std::bad_alloc);
  nn::set_threads(1);
}

TEST(Capture, KeepsNothingOfWorkThatReadsValues) {
  EXPECT_FALSE(nn::capture_on_cpu([] { number(at::zeros({})); }));
  EXPECT_FALSE(nn::is_capturing());
}

TEST(Capture, KeepsNothingOfWorkThatOverwritesWhatAutogradTracks) {
  const Tensor x = at::zeros({2}).requires_grad_();
  EXPECT_FALSE(nn::capture_on_cpu([&] { (x + 1).mul_(x); }));
}

TEST(Capture, RefusesValuesFromTheHost) {
  EXPECT_THROW(nn::capture_on_cpu([] { nn::to_tensor(Array::floats({1})); }), c10::Error);
  EXPECT_FALSE(nn::is_capturing());
}

class Captured : public ::testing::TestWithParam<Kind> {};

int64_t backward_nodes = 0;

bool uses_autograd(const auto& work) {
  const auto count = [](const at::RecordFunction&) -> std::unique_ptr<at::ObserverContext> {
    ++backward_nodes;
    return nullptr;
  };
  const auto handle = at::addThreadLocalCallback(
      at::RecordFunctionCallback(count).scopes({at::RecordScope::BACKWARD_FUNCTION}));
  work();
  at::removeCallback(handle);
  return std::exchange(backward_nodes, 0) > 0;
}

/// A new agent's first update runs in the program's order, as it is captured.
void expect_repeats_to_equal_first_updates(const Kind& kind, const Config& config,
                                           int64_t updates) {
  const auto agent = kind.agent(config, nn::cpu_device());
  for (int64_t i = 0; i < updates; ++i) {
    const auto fresh = kind.agent(config, nn::cpu_device());
    fresh->load_weights(agent->weights());
    fresh->load_optimizer_state(agent->optimizer_state());
    Batch batch = random_batch(kind.spaces(), config, i);
    if (!config.about().has_world_model || !kind.data.empty()) batch = kind.batch(i);
    batch.first.values<bool>()[i % batch.first.size()] = true;
    if (i == 4) batch.reward.values<float>()[0] = NAN;
    if (i == 4 && !config.about().has_world_model) batch.returns.values<float>()[0] = NAN;
    fresh->update(batch, i);
    EXPECT_EQ(uses_autograd([&] { agent->update(batch, i); }),
              i == 0 || config.precision == "float16");
    expect_close(agent->weights(), fresh->weights(), 0);
    expect_close(agent->optimizer_state(), fresh->optimizer_state(), 0);
    EXPECT_EQ(fmt::to_string(agent->metrics()), fmt::to_string(fresh->metrics()));  // NaNs too.
  }
}

TEST_P(Captured, UpdatesGiveTheBitsOfANewAgents) {
  for (const char* precision : {"float32", "bfloat16", "float16"}) {
    SCOPED_TRACE(precision);
    Config config = GetParam().config();
    config.precision = precision;
    expect_repeats_to_equal_first_updates(GetParam(), config, 6);
  }
}

// Large enough for kernels and operators to be cut into shares, and for memory to be reused.
TEST_P(Captured, SoDoTheyOnSeveralThreads) {
  Config config = GetParam().config();
  if (!config.about().has_world_model) GTEST_SKIP() << "it is not captured";
  config.batch_size = 52;
  config.batch_length = 5;
  config.model.recurrent_units = config.model.dense_units = 136;
  config.model.categoricals = config.model.classes = 12;
  nn::set_threads(3);
  expect_repeats_to_equal_first_updates(GetParam(), config, 4);
  nn::set_threads(1);
  const auto [work, span] = nn::latest_repeat().tasks;
  EXPECT_GT(work, span);
}

INSTANTIATE_TEST_SUITE_P(Agents, Captured, every_kind(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace reverie::testing

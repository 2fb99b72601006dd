#include "nn/runtime/capture.h"

#include <ATen/record_function.h>
#include <fmt/ranges.h>

#include "agents.h"
#include "nn/layers.h"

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

TEST(Capture, ReusesThePlacesOfDroppedTensorsAndItsResultsOutliveIt) {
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

// A new agent's first update is never captured.
TEST_P(Captured, UpdatesGiveTheBitsOfANewAgents) {
  const Kind& kind = GetParam();
  for (const char* precision : {"float32", "bfloat16", "float16"}) {
    SCOPED_TRACE(precision);
    Config config = kind.config();
    config.precision = precision;
    const auto agent = kind.agent(config, nn::cpu_device());
    for (int64_t i = 0; i < 6; ++i) {
      const auto fresh = kind.agent(config, nn::cpu_device());
      fresh->load_weights(agent->weights());
      fresh->load_optimizer_state(agent->optimizer_state());
      Batch batch = kind.batch(i);
      batch.first.values<bool>()[i % batch.first.size()] = true;
      if (i == 4) batch.reward.values<float>()[0] = batch.returns.values<float>()[0] = NAN;
      fresh->update(batch, i);
      EXPECT_EQ(uses_autograd([&] { agent->update(batch, i); }),
                i < 2 || !config.about().has_world_model);
      expect_close(agent->weights(), fresh->weights(), 0);
      expect_close(agent->optimizer_state(), fresh->optimizer_state(), 0);
      EXPECT_EQ(fmt::to_string(agent->metrics()), fmt::to_string(fresh->metrics()));  // NaNs too.
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Agents, Captured, every_kind(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace reverie::testing

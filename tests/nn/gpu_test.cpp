// On a real GPU where the build finds one, and on a pretend one everywhere else.
#include "nn/gpu.h"

#include "agents.h"
#include "nn/pretend_gpu.h"

namespace reverie::testing {
namespace {

bool is_real() { return !nn::gpus().empty(); }

/// One GPU allows only a group of one, which still takes every gradient through NCCL.
class OnlyRank final : public Transport {
 public:
  int64_t rank() const override { return 0; }
  int64_t size() const override { return 1; }
  std::vector<std::string> gather(std::string_view own) override { return {std::string(own)}; }
  void sum(std::span<float> /*values*/) override {}
  bool all_arrive(double /*seconds*/) override { return true; }
  void abort(int status) override { std::_Exit(status); }
};

std::shared_ptr<const nn::Device> gpu() {
  return is_real() ? nn::open_gpu(0, Team(std::make_shared<OnlyRank>())) : pretend_gpu();
}

class Gpu : public ::testing::TestWithParam<Kind> {};

TEST_P(Gpu, LossesAndGradientsAreTheCpus) {
  const Kind& kind = GetParam();
  const auto on_cpu = kind.agent(kind.config(), nn::cpu_device());
  const auto on_gpu = kind.agent(kind.config(), gpu());
  for (Agent* agent : {on_cpu.get(), on_gpu.get()}) {
    const Batch batch = kind.batch(0);
    agent->calibrate({.observation = batch.observation, .returns = batch.returns});
    agent->update(batch, 0);
  }
  expect_close(on_gpu->metrics(), on_cpu->metrics(), 1e-4);
  expect_close(on_gpu->optimizer_state(), on_cpu->optimizer_state(), 1e-4, kind.gradient_state());
  EXPECT_EQ(on_gpu->states().shape(), on_cpu->states().shape());
  const double loss = on_cpu->loss(kind.batch(1));
  EXPECT_NEAR(on_gpu->loss(kind.batch(1)), loss, 1e-3 * loss);
}

TEST_P(Gpu, ActsAndDreamsAsTheCpuDoes) {
  const Kind& kind = GetParam();
  const Batch batch = kind.batch(0);
  const auto outputs = [&](const std::shared_ptr<const nn::Device>& device) {
    const auto agent = kind.agent(kind.config(), device);
    Arrays all =
        agent->dream(batch, {.burn_in = 0, .horizon = 2, .actions = DreamActions::kRandom});
    Arrays watched = agent->dream(batch, {.burn_in = 2, .horizon = 2});
    Archive::saving(all)("watched", watched);
    for (const bool explore : {false, true}) {
      const Archive archive = Archive::saving(all).under(explore ? "exploring" : "greedy");
      const auto policy = agent->policy({.rows = batch.first.rows(), .explore = explore});
      policy->act(batch.observation, batch.first);
      policy->keep(archive);
      Arrays actions = policy->act(batch.observation, batch.first);
      archive("actions", actions);
    }
    std::erase_if(all,
                  [](auto& entry) { return entry.second.dtype() == DType::kUint8; });  // Rounded.
    return all;
  };
  expect_close(outputs(gpu()), outputs(nn::cpu_device()), 1e-4);
}

TEST_P(Gpu, AReplayedGraphLearnsAsEagerLaunchesDo) {
  const Kind& kind = GetParam();
  for (const char* precision : {"float32", "bfloat16", "float16"}) {
    SCOPED_TRACE(precision);
    const auto train = [&](bool graphs) {
      Config config = kind.config();
      config.precision = precision;
      config.cuda_graphs = graphs;
      auto agent = kind.agent(config, gpu());
      for (int64_t i = 0; i < 6; ++i) {
        Batch batch = kind.batch(i);
        if (i == 4) batch.reward.values<float>()[0] = batch.returns.values<float>()[0] = NAN;
        agent->update(batch, i);
      }
      return agent;
    };
    const int64_t before = pretend_replays();
    const auto eager = train(false);
    const auto replayed = train(true);
    EXPECT_EQ(pretend_replays() - before, is_real() ? 0 : 4);
    expect_close(replayed->weights(), eager->weights(), 1e-6);
    expect_close(replayed->optimizer_state(), eager->optimizer_state(), 1e-6);
    expect_close(replayed->metrics(), eager->metrics(), 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(Agents, Gpu, every_kind(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace reverie::testing

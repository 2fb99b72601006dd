// On a real GPU where the build finds one, and on a pretend one everywhere else.
#include <ATen/Context.h>

#include <thread>

#include "agents.h"
#include "nn/operators.h"
#include "nn/pretend_gpu.h"
#include "nn/runtime/backend.h"

namespace reverie::testing {
namespace {

/// Of a kind of agent, and the setting `kernels`.
class Gpu : public ::testing::TestWithParam<std::tuple<Kind, std::string>> {
 protected:
  void SetUp() override {
    config.kernels = std::get<1>(GetParam());
    if (config.kernels == "cuda" && !gpu_has_kernels()) GTEST_SKIP() << "built without nvcc";
  }

  std::unique_ptr<Agent> on_cpu() const { return kind.agent(kind.config(), nn::cpu_device()); }
  std::unique_ptr<Agent> on_gpu() const { return kind.agent(config, gpu()); }

  Kind kind = std::get<0>(GetParam());
  Config config = kind.config();
};

/// Whether the host has asked for any matrix product, as it does not while a graph is replayed.
bool launches_products(const auto& work) { return count_of(operators_of(work), "mm ") > 0; }

TEST_P(Gpu, LossesAndGradientsAreTheCpus) {
  const auto expected = on_cpu();
  const auto actual = on_gpu();
  for (Agent* agent : {expected.get(), actual.get()}) {
    const Batch batch = kind.batch(0);
    agent->calibrate({.observation = batch.observation,
                      .action = batch.action,
                      .returns = batch.returns,
                      .final_discount = batch.final_discount});
    agent->update(batch, 0);
  }
  expect_close(actual->metrics(), expected->metrics(), 1e-4, /*slack=*/1e-6);
  expect_close(actual->optimizer_state(), expected->optimizer_state(), 1e-4, kind.gradient_state());
  EXPECT_EQ(actual->states().shape(), expected->states().shape());
  const double loss = expected->loss(kind.batch(1));
  EXPECT_NEAR(actual->loss(kind.batch(1)), loss, 1e-3 * loss);
}

// By the third update, the noise was drawn ahead, a graph is captured, and the weights have moved.
TEST_P(Gpu, GoesOnLearningAsTheCpuDoes) {
  const auto expected = on_cpu();
  const auto actual = on_gpu();
  for (int64_t i = 0; i < 4; ++i) {
    for (Agent* agent : {expected.get(), actual.get()}) agent->update(kind.batch(i), i);
  }
  expect_close(actual->metrics(), expected->metrics(), 2e-3, /*slack=*/1e-5);

  const auto earlier = on_cpu();  // Going back, it must not use the noise that it has drawn.
  actual->load_weights(earlier->weights());
  actual->load_optimizer_state(earlier->optimizer_state());
  for (Agent* agent : {earlier.get(), actual.get()}) agent->update(kind.batch(0), 0);
  expect_close(actual->metrics(), earlier->metrics(), 1e-4, /*slack=*/1e-6);
}

TEST_P(Gpu, SixteenBitsStayNearFloat32) {
  config.world_model.learning_rate = config.cloning.optimizer.learning_rate = Schedule::constant(0);
  config.train_actor = config.train_critic = false;  // A dream soon takes another course.
  const auto gradient = [&](const char* precision) {
    config.precision = precision;
    const auto agent = on_gpu();
    int64_t updates = 0;
    do {
      agent->update(kind.batch(0), 0);
    } while (agent->skipped_in_a_row() > 0 && ++updates < 20);  // The loss scale settles.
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

TEST_P(Gpu, ActsAndDreamsAsTheCpuDoes) {
  const Batch batch = kind.batch(0);
  const auto outputs = [&](const std::unique_ptr<Agent>& agent) {
    Arrays all =
        agent->dream(batch, {.burn_in = 0, .horizon = 2, .actions = DreamActions::kRandom});
    Arrays watched = agent->dream(batch, {.burn_in = 2, .horizon = 2});
    Archive::saving(all)("watched", watched);
    for (const Mode mode : {Mode::kEvaluate, Mode::kDeterministic, Mode::kExplore}) {
      const Archive archive = Archive::saving(all).under(std::to_string(static_cast<int>(mode)));
      const auto policy = agent->policy({.rows = batch.first.rows(), .mode = mode});
      for (int64_t i = 0; i < 3; ++i) {
        Batch seen = kind.batch(i);
        seen.first.values<bool>()[i] = true;
        Arrays actions = policy->act(seen.observation, seen.first);
        archive.under(std::to_string(i))("actions", actions);
        policy->serialize(archive.under(std::to_string(i)));
      }
    }
    std::erase_if(all,
                  [](auto& entry) { return entry.second.dtype() == DType::kUint8; });  // Rounded.
    return all;
  };
  expect_close(outputs(on_gpu()), outputs(on_cpu()), 1e-4);
}

TEST_P(Gpu, AReplayedGraphLearnsAsEagerLaunchesDo) {
  for (const char* precision : {"float32", "bfloat16", "float16"}) {
    SCOPED_TRACE(precision);
    const auto train = [&](bool graphs) {
      config.precision = precision;
      config.cuda_graphs = graphs;
      auto agent = on_gpu();
      for (int64_t i = 0; i < 6; ++i) {
        Batch batch = kind.batch(i);
        if (i == 4) batch.reward.values<float>()[0] = batch.returns.values<float>()[0] = NAN;
        const auto update = [&] { agent->update(batch, i); };
        if (i == 5) {
          EXPECT_EQ(launches_products(update), !graphs);
        } else {
          update();
        }
      }
      return agent;
    };
    const auto eager = train(false);
    const auto replayed = train(true);
    expect_close(replayed->weights(), eager->weights(), 1e-6);
    expect_close(replayed->optimizer_state(), eager->optimizer_state(), 1e-6);
    expect_close(replayed->metrics(), eager->metrics(), 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(Agents, Gpu,
                         ::testing::Combine(every_kind(), ::testing::Values("fused", "cuda")),
                         [](const auto& test) {
                           return ::testing::PrintToString(std::get<0>(test.param)) + "_" +
                                  std::get<1>(test.param);
                         });
INSTANTIATE_TEST_SUITE_P(Plain, Gpu,
                         ::testing::Values(std::tuple(Kind{"dreamer", "3", "box:2"}, "plain")));

const Kind kSmall{"dreamer", "3", "box:2", false, 2025};

TEST(GpuPolicy, IsReplayedAndFollowsTheWeightsThatItIsGiven) {
  const Batch batch = kSmall.batch(0);
  const auto learner = kSmall.agent(kSmall.config(), gpu());
  const auto player = dreamer::make_agent(kSmall.spaces(), kSmall.config(), gpu());
  const auto policy = player->policy({.rows = batch.first.rows()});
  Array first = batch.first;
  std::ranges::fill(first.values<bool>(), true);
  EXPECT_TRUE(launches_products([&] { policy->act(batch.observation, first); }));

  learner->calibrate({.observation = batch.observation});
  const auto calls = operators_of([&] { player->copy_policy(*learner); });
  EXPECT_EQ(count_of(calls, "aten::_to_copy") + count_of(calls, "aten::empty"),
            0);  // Nor to the host.

  const auto reference = learner->policy({.rows = batch.first.rows()});
  reference->act(batch.observation, first);
  Arrays actions;
  EXPECT_FALSE(launches_products([&] { actions = policy->act(batch.observation, first); }));
  expect_close(actions, reference->act(batch.observation, first), 1e-6);
}

TEST(GpuPolicy, OfOneEvaluationLeavesItsGraphToTheNextAndSpoilsNoOther) {
  const Batch batch = kSmall.batch(0);
  const PolicyOptions options{.rows = batch.first.rows(), .mode = Mode::kExplore};
  const auto train = [&](bool graphs) {
    Config config = kSmall.config();
    config.cuda_graphs = graphs;
    const auto agent = kSmall.agent(config, gpu());
    const auto player = agent->policy(options);
    Arrays all;
    for (int64_t i = 0; i < 5; ++i) {
      agent->update(kSmall.batch(i), i);
      const Archive archive = Archive::saving(all).under(std::to_string(i));
      Arrays played = player->act(batch.observation, batch.first);
      Arrays judged;
      const auto evaluate = [&] {
        judged = agent->policy(options)->act(batch.observation, batch.first);
      };
      EXPECT_EQ(launches_products(evaluate), i == 0 || !graphs);
      archive("played", played);
      archive("judged", judged);
    }
    all.merge(agent->weights());
    return all;
  };
  expect_close(train(true), train(false), 1e-6);
}

TEST(GpuCapture, WorksAgainAfterOneThatFailed) {
  const auto device = gpu();
  const nn::DeviceScope scope(*device);
  const Tensor x = at::zeros({}, nn::floats());
  EXPECT_ANY_THROW(device->capture([&] { number(x + 1); }));
  EXPECT_ANY_THROW(device->capture([&] { (x + 1).view(2); }));
  device->capture([&] { x.copy_(x + 1); })();
  EXPECT_EQ(number(x), 2);
}

TEST(GpuMath, IsOursOnlyWhileAnAgentComputes) {
  using at::Float32Precision;
  at::Context& context = at::globalContext();
  const auto settings = [&] {
    return std::tuple(context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL),
                      context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::CONV),
                      context.deterministicCuDNN(), context.benchmarkCuDNN(),
                      context.allowBF16ReductionCuBLAS());
  };
  const auto ours = [](Float32Precision precision) {
    return std::tuple(precision, precision, true, false,
                      at::CuBLASReductionOption::DisallowReducedPrecisionAllowSplitK);
  };
  context.setBenchmarkCuDNN(true);
  const auto theirs = settings();
  Config config = kSmall.config();
  for (const auto& [name, precision] :
       {std::pair("float32", Float32Precision::IEEE), {"tf32", Float32Precision::TF32}}) {
    config.precision = name;
    kSmall.agent(config, gpu())->update(kSmall.batch(0), 0);
    EXPECT_EQ(settings(), theirs);
    {
      const nn::Backend backend(gpu(), config);
      const nn::Backend::Scope scope(backend);
      std::thread([&] { const nn::GpuMathScope beside(backend.allows_tf32); }).join();
      EXPECT_EQ(settings(), ours(precision));
    }
    EXPECT_EQ(settings(), theirs);
    EXPECT_TRUE(context.allowTF32CuDNN());  // It throws if the settings contradict each other.
    EXPECT_FALSE(context.allowTF32CuBLAS());
  }
  context.setBenchmarkCuDNN(false);
}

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

TEST(GpuTeam, OfOneLearnsThroughNcclAsALoneLearnerDoes) {
  if (!has_real_gpu()) GTEST_SKIP() << "NCCL needs a real GPU";
  const auto alone = kSmall.agent(kSmall.config(), gpu());
  const auto connected =
      kSmall.agent(kSmall.config(), nn::open_gpu(0, LearnerGroup(std::make_shared<OnlyRank>())));
  for (int64_t i = 0; i < 5; ++i) {
    for (Agent* agent : {alone.get(), connected.get()}) agent->update(kSmall.batch(i), i);
  }
  expect_close(connected->weights(), alone->weights(), 1e-6);
}

}  // namespace
}  // namespace reverie::testing

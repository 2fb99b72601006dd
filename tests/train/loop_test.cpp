// The loop and its four parts, with a toy agent and made-up batches.
#include "train/loop.h"

#include <gmock/gmock.h>

#include "config/config_io.h"
#include "toy_algorithm.h"

namespace reverie::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Spaces kToySpaces = Spaces::of(Field::vector(1), Field::discrete(2));

/// Each iteration earns two updates.
class ToySource final : public BatchSource {
 public:
  std::optional<int64_t> advance(const Counters& /*counters*/) override { return 2; }
  Batch batch(const Counters& /*counters*/) override { return {kToySpaces, 1, 3}; }
  CalibrationBatch calibration_batch(int64_t /*most*/) const override { return {}; }
  Scalars metrics(const Counters& /*counters*/) const override { return {}; }
};

data::Episodes one_step() {
  data::Episodes episodes{.stream = std::make_shared<Stream>(kToySpaces)};
  Batch slots(kToySpaces, 2, 1);
  slots.first.values<bool>()[0] = true;
  episodes.stream->extend(slots);
  return episodes;
}

Config toy_config(std::vector<std::string> settings) {
  add_toy_algorithm();
  settings.insert(settings.begin(),
                  {"algorithm=toy", "evaluation_interval=0", "log_every_steps=99", "device=cpu"});
  return load_config({.assignments = settings, .data = {"unread"}});
}

struct ToyRun {
  explicit ToyRun(const std::vector<std::string>& settings)
      : plan(toy_config(settings), {.spaces = kToySpaces}) {}
  ~ToyRun() { remove_all(path); }
  ToyRun(const ToyRun&) = delete;
  ToyRun& operator=(const ToyRun&) = delete;

  StopReason finish() {
    TrainingLoop::Stop stop = loop.begin(plan.stop);
    while (!stop) stop = loop.iterate();
    return *stop;
  }

  ToyAgent& agent() const { return dynamic_cast<ToyAgent&>(*state.agent); }

  std::vector<double> logged(const std::string& name) const {
    std::vector<double> values;
    for (const Scalars& row : read_metrics(path / kMetricsFile)) {
      if (row.contains(name)) values.push_back(row.at(name));
    }
    return values;
  }

  std::set<std::string> saved() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(checkpoints.folder())) {
      if (!entry.is_symlink()) names.insert(entry.path().filename());
    }
    return names;
  }

  Path best() const { return read_symlink(checkpoints.folder() / "best"); }

  bool is_interrupted = false;
  Path path = unfinished_name(std::filesystem::temp_directory_path());
  Plan plan;
  data::Episodes held_out = one_step();
  RunFolder folder = RunFolder::create(path, plan.task());
  CheckpointManager checkpoints{path, folder.run_id()};
  TrainingState state{plan, std::make_unique<ToyAgent>(), std::make_unique<ToySource>()};
  TrainingLoop loop{
      state, &held_out, &folder, checkpoints, {.interrupted = [this] { return is_interrupted; }}};
};

TEST(StopRule, ASignalComesFirstAndStepsWaitForTheIterationsEnd) {
  bool is_signalled = false;
  StopRule rule({}, [&] { return is_signalled; });
  rule.set_limits({.env_steps = 10, .updates = 4, .eval_return = 0});
  EXPECT_EQ(rule.check({.env_steps = 9, .updates = 1, .eval_return = -1}), std::nullopt);
  EXPECT_EQ(rule.share_done({.env_steps = 5, .updates = 3}), 0.75);
  EXPECT_EQ(rule.check({.env_steps = 10}), StopReason::kEnvSteps);
  EXPECT_FALSE(rule.interrupts({.env_steps = 10}));
  EXPECT_TRUE(rule.interrupts({.updates = 4}));
  EXPECT_EQ(rule.check({.env_steps = 10, .eval_return = 0}), StopReason::kEvalReturn);
  is_signalled = true;
  EXPECT_EQ(rule.check({.eval_return = 0}), StopReason::kSignal);
  is_signalled = false;
  EXPECT_EQ(rule.check({}), StopReason::kSignal);
}

TEST(RunLogger, WritesARowInEachPeriodAndAtTheEnd) {
  ToyRun run({"log_every_steps=3", "stop.updates=7"});
  EXPECT_EQ(run.finish(), StopReason::kUpdates);
  EXPECT_THAT(run.logged("updates"), ElementsAre(3, 6, 7));
}

TEST(Checkpointer, SavesInEachPeriodAndKeepsTheLastFew) {
  ToyRun run({"checkpoint_every_steps=3", "checkpoints_kept=3", "stop.iterations=5"});
  EXPECT_EQ(run.finish(), StopReason::kIterations);
  EXPECT_THAT(run.saved(), ElementsAre("step-000000006", "step-000000009", "step-000000010"));
}

TEST(Evaluator, RunsAtItsIntervalAndAtTheEndAndTheBestStays) {
  ToyRun run({"evaluation_interval=2", "checkpoints_kept=1", "stop.updates=9"});
  run.finish();
  EXPECT_THAT(run.logged("held_out_loss"), ElementsAre(0, 4, 5));  // After 4, 8 and 9 updates.
  EXPECT_THAT(run.saved(), ElementsAre("step-000000004", "step-000000009"));
  EXPECT_EQ(run.best(), "step-000000004");
}

TEST(Evaluator, InParallelAResultCountsAtTheNextOneAndIsOfItsOwnWeights) {
  ToyRun run({"evaluation_interval=1", "evaluation_parallel_to_training=true", "stop.updates=8"});
  run.finish();
  EXPECT_THAT(run.logged("updates"), ElementsAre(4, 6, 8));
  EXPECT_THAT(run.logged("held_out_loss"), ElementsAre(2, 0, 4));
  EXPECT_EQ(run.best(), "best-000000004");
}

TEST(TrainingLoop, ASignalEndsAnIterationEarlyAndSaves) {
  ToyRun run({"evaluation_interval=9"});
  run.agent().hook = [&](int64_t done) { run.is_interrupted = done == 2; };
  EXPECT_EQ(run.finish(), StopReason::kSignal);
  EXPECT_THAT(run.saved(), ElementsAre("step-000000003"));
  EXPECT_THAT(run.logged("held_out_loss"), ElementsAre());
}

TEST(TrainingLoop, AFailureInAnUpdateStillSaves) {
  ToyRun run({});
  run.agent().hook = [](int64_t done) {
    if (done == 5) throw std::system_error(ENOMEM, std::generic_category());
  };
  EXPECT_THAT([&] { run.finish(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("A checkpoint is in")));
  EXPECT_THAT(run.saved(), ElementsAre("step-000000005"));
}

}  // namespace
}  // namespace reverie::testing

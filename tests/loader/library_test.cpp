// Only the public headers, as a user has them.
#include <gmock/gmock.h>
#include <reverie/trainer.h>
#include <unistd.h>

#include <cmath>

namespace {

using namespace reverie;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
namespace fs = std::filesystem;

/// Pays for the action that the observation names. `fault` may spoil each step.
class Echo final : public Env {
 public:
  explicit Echo(std::function<void(Step&)> fault = {},
                Spaces spaces = Spaces::of(Field::discrete(3), Field::discrete(3)))
      : fault_(std::move(fault)), spaces_(std::move(spaces)) {}

  Spaces spaces() const override { return spaces_; }

  Arrays reset(std::optional<uint64_t> seed) override {
    state_ = seed.value_or(state_);
    return observe();
  }

  Step step(const Arrays& action) override {
    const double reward = action.at(kAction).values<int64_t>()[0] == shown_ ? 1 : 0;
    Step step{.observation = observe(), .reward = reward, .info = {{"shown", 1}}};
    if (fault_) fault_(step);
    return step;
  }

 private:
  Arrays observe() {
    state_ = state_ * 6364136223846793005 + 1;
    shown_ = static_cast<int64_t>((state_ >> 40) % 3);
    return {{kObservation, Array::integer(shown_)}};
  }

  std::function<void(Step&)> fault_;
  Spaces spaces_;
  uint64_t state_ = 0;
  int64_t shown_ = 0;
};

EnvMaker echo(const auto&... arguments) {
  return [=] { return std::make_unique<Echo>(arguments...); };
}

class Library : public ::testing::Test {
 protected:
  ~Library() override { fs::remove_all(folder); }

  RunOptions options(std::vector<std::string> settings = {}) const {
    settings.insert(settings.begin(), {"model_size=nano", "batch_size_B=4", "batch_length_T=8",
                                       "horizon_H=3", "training_ratio=32", "threads=1",
                                       "max_episode_steps=10", "evaluation_duration=2"});
    return {.settings = settings, .out = folder / "run", .verbose = false};
  }

  fs::path folder = fs::temp_directory_path() / ("reverie-library-" + std::to_string(getpid()));
};

TEST_F(Library, TrainsByRoundsAndToTheStopAndResumes) {
  Trainer trainer(echo(), options({"stop.updates=5"}));
  EXPECT_EQ(trainer.train().at("updates"), 1);
  std::vector<double> seen;
  const Scalars last = trainer.fit([&](const Scalars& metrics) {
    seen.push_back(metrics.at("updates"));
    return false;
  });
  EXPECT_THAT(seen, ::testing::ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(trainer.stopped_by(), "updates");
  EXPECT_EQ(last.at("episode_len_mean"), 10);
  EXPECT_EQ(last.at("info/shown"), 1);
  EXPECT_EQ(trainer.evaluate(3).size(), 3);

  EXPECT_THAT([&] { Trainer::resume(trainer.run_dir()); },
              ThrowsMessage<BadInput>(HasSubstr("give it again")));
  Trainer again = Trainer::resume(trainer.run_dir(), echo(),
                                  {.settings = {"stop.updates=99"}, .verbose = false});
  EXPECT_EQ(
      again.fit([](const Scalars& metrics) { return metrics.at("updates") == 7; }).at("updates"),
      7);
  EXPECT_EQ(again.stopped_by(), "callback");
}

TEST_F(Library, SavesWhenItIsInterruptedOrDestroyed) {
  int rounds = 0;
  RunOptions chosen = options();
  chosen.interrupted = [&] { return rounds == 2; };
  {
    Trainer trainer("CartPole-v1", chosen);
    trainer.fit([&](const Scalars&) { return ++rounds < 0; });
    EXPECT_EQ(trainer.stopped_by(), "signal");
    rounds = 0;
    EXPECT_EQ(trainer.train().at("updates"), 3);
  }
  EXPECT_EQ(Trainer::resume(folder / "run", {}, {.verbose = false}).train().at("updates"), 4);
}

TEST_F(Library, SavesWhateverIsThrown) {
  int steps = 0;
  const auto fault = [&](Step&) {
    if (++steps == 40) throw 40;  // NOLINT(bugprone-std-exception-baseclass)
  };
  Trainer trainer(echo(fault), options({"evaluation_interval=0"}));
  EXPECT_THROW(trainer.fit(), int);
  EXPECT_TRUE(fs::exists(folder / "run/checkpoints/step-000000039"));
  EXPECT_EQ(trainer.train().at("env_steps"), 40);
  EXPECT_TRUE(fs::exists(trainer.save(folder / "mine") / "weights.safetensors"));
}

TEST_F(Library, APolicyHasItsOwnStateAndRefusesWhatDoesNotFit) {
  Trainer("Pendulum-v1", options())
      .export_policy(folder / "policy.safetensors", Mode::kDeterministic);
  Policy policy(folder / "policy.safetensors");
  const Array seen = Array::floats({1, 0, 0.5});
  const Array first = policy.act(seen);
  Policy copy = policy;
  const std::vector<float> state = policy.state();
  const Array second = policy.act(seen);
  EXPECT_NE(first, second);

  EXPECT_THAT([&] { copy.act(Array::floats({1, 0})); },
              ThrowsMessage<BadInput>(HasSubstr("shape [2]; expected [3]")));
  EXPECT_THAT([&] { copy.act(Array::floats({1, 0, NAN})); },
              ThrowsMessage<BadInput>(HasSubstr("finite")));
  EXPECT_THAT([&] { copy.act(Arrays{{"speed", seen}}); },
              ThrowsMessage<BadInput>(HasSubstr("'speed'; expected observation")));
  EXPECT_THAT([&] { copy.set_state(std::vector<float>(2)); },
              ThrowsMessage<BadInput>(HasSubstr("has 2 numbers")));
  EXPECT_EQ(copy.act(seen), second);
  policy.set_state(state);
  EXPECT_EQ(policy.act(seen), second);
  policy.reset();
  EXPECT_EQ(policy.act(seen), first);
}

TEST_F(Library, RefusesSpacesAndSettingsThatCannotWork) {
  const std::function<void(Step&)> none;
  const Field three = Field::discrete(3);
  const std::vector<std::pair<EnvMaker, std::string>> cases = {
      {echo(none, Spaces()), "needs both"},
      {echo(none, Spaces::of(three, Field::vector(2))), "Field::bounded"},
      {echo(none, Spaces::of(three, Field::bounded({0, 0}, {1}))), "Field::bounded"},
      {echo(none, Spaces::of(three, Field::bounded({0}, {INFINITY}))), "finite"},
      {echo(none, Spaces::of(Field::vector(-1), three)), "sizes above 0"},
      {echo(none, Spaces::of({.dtype = DType::kBool, .shape = {2}}, three)),
       "each discrete choice"},
      {[] { return nullptr; }, "null pointer"},
      {EnvMaker(), "is empty"}};
  for (const auto& [make, cause] : cases) {
    const auto start = [&, maker = make] { Trainer(maker, options()); };
    EXPECT_THAT(start, ThrowsMessage<BadInput>(HasSubstr(cause)));
  }
  for (const std::string name : {"env_config.a", "num_env_runners", "num_learners"}) {
    EXPECT_THAT([&] { Trainer(echo(), options({name + "=2"})); },
                ThrowsMessage<BadInput>(HasSubstr(name.substr(0, 10))));
  }
  EXPECT_FALSE(fs::exists(folder / "run"));
}

TEST_F(Library, AFaultyStepIsNamedAndTrainingCanGoOn) {
  const std::vector<std::pair<std::function<void(Step&)>, std::string>> cases = {
      {[](Step& step) { step.observation[kObservation] = Array::integer(3); },
       "discrete values are 0 to 2"},
      {[](Step& step) { step.observation[kObservation] = Array::floats({1}); }, "float32 [1]"},
      {[](Step& step) { step.observation.clear(); }, "has the keys []"},
      {[](Step& step) { step.reward = NAN; }, "the reward is nan"},
      {[](Step&) { throw std::out_of_range("the gripper"); }, "the gripper"}};
  for (const auto& [fault, cause] : cases) {
    fs::remove_all(folder);
    int steps = 0;
    Trainer trainer(echo([&, spoil = fault](Step& step) {
                      if (++steps == 35) spoil(step);
                    }),
                    options({"stop.updates=6"}));
    EXPECT_THAT([&] { trainer.fit(); }, ThrowsMessage<std::runtime_error>(AllOf(
                                            HasSubstr(cause), HasSubstr("step 5 of episode 4"))));
    EXPECT_EQ(trainer.train().at("updates"), 4);
  }
}

}  // namespace

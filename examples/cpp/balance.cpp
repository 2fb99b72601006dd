// Defines an environment, trains on it, and runs the exported policy. Arguments are settings:
//
//   balance stop.eval_return=400 seed=1
#include <reverie/trainer.h>

#include <cmath>
#include <iostream>
#include <random>

namespace {

using reverie::Array;
using reverie::Arrays;
using reverie::Field;

/// A pole on a cart (Barto, Sutton and Anderson, 1983). Every step gives a reward of 1.
class CartPole final : public reverie::Env {
 public:
  reverie::Spaces spaces() const override {
    return reverie::Spaces::of(Field::vector(4), Field::discrete(2));
  }

  Arrays reset(std::optional<uint64_t> seed) override {
    if (seed) generator_.seed(*seed);
    for (double* value : {&place_, &speed_, &angle_, &spin_})
      *value = std::uniform_real_distribution(-0.05, 0.05)(generator_);
    steps_ = 0;
    return observe();
  }

  reverie::Step step(const Arrays& action) override {
    constexpr double kSeconds = 0.02;
    constexpr double kHalfLength = 0.5;
    constexpr double kMass = 1.1;
    constexpr double kPoleShare = 0.1 / kMass;
    const double force = action.at(reverie::kAction).values<int64_t>()[0] == 1 ? 10 : -10;
    const double sin = std::sin(angle_);
    const double cos = std::cos(angle_);
    const double push = force / kMass + kPoleShare * kHalfLength * spin_ * spin_ * sin;
    const double turn =
        (9.8 * sin - cos * push) / (kHalfLength * (4.0 / 3 - kPoleShare * cos * cos));
    place_ += kSeconds * speed_;
    speed_ += kSeconds * (push - kPoleShare * kHalfLength * turn * cos);
    angle_ += kSeconds * spin_;
    spin_ += kSeconds * turn;
    return {.observation = observe(),
            .reward = 1,
            .terminated = std::abs(place_) > 2.4 || std::abs(angle_) > 0.21,
            .truncated = ++steps_ == 500};
  }

 private:
  Arrays observe() const {
    return {{reverie::kObservation, Array::floats({place_, speed_, angle_, spin_})}};
  }

  std::mt19937_64 generator_{std::random_device()()};
  double place_ = 0;
  double speed_ = 0;
  double angle_ = 0;
  double spin_ = 0;
  int steps_ = 0;
};

double play(reverie::Policy& policy, reverie::Env& env, uint64_t seed) {
  policy.reset(seed);
  double total = 0;
  for (reverie::Step step{.observation = env.reset(seed)}; !step.ends_episode();
       total += step.reward)
    step = env.step(policy.act(step.observation));
  return total;
}

}  // namespace

int main(int argc, char** argv) try {
  reverie::RunOptions options{.presets = {"quick"},
                              .settings = {"stop.eval_return=200", "stop.env_steps=40000"}};
  options.settings.insert(options.settings.end(), argv + 1, argv + argc);
  reverie::Trainer trainer([] { return std::make_unique<CartPole>(); }, options);
  trainer.fit();
  const auto file = trainer.run_dir() / "policy.safetensors";
  trainer.export_policy(file);

  // A robot needs only the code from here on, which does not use libtorch.
  reverie::Policy policy(file);
  CartPole env;
  double total = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) total += play(policy, env, seed);
  std::cout << "The policy's mean return is " << total / 20 << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

#include <algorithm>
#include <cmath>
#include <numbers>

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

using std::numbers::pi;

/// Swing a rod of 1 kg and 1 m upright, with a motor too weak to lift it directly.
class Pendulum final : public BuiltInEnv {
 public:
  Pendulum() : BuiltInEnv(kSteps) {}

  Spaces spaces() const override {
    return Spaces::of(Field::vector(3), Field::bounded({-kMostTorque}, {kMostTorque}));
  }
  /// The usual threshold is −200. This one is higher, so that evaluation noise does not reach it.
  std::optional<double> solved_return() const override {
    return time_limit() == kSteps && gravity_ == kGravity ? std::optional(-175.0) : std::nullopt;
  }
  double frames_per_second() const override { return 1 / kTimeStep; }

  Array render() const override {
    Canvas canvas(200, 200);
    canvas.line({100, 100}, {100 - 80 * std::sin(angle_), 100 - 80 * std::cos(angle_)}, 16,
                {204, 77, 77});
    canvas.line({100, 100}, {100, 100}, 8, {0, 0, 0});
    return canvas.picture();
  }

 private:
  static constexpr int64_t kSteps = 200;
  static constexpr double kGravity = 10;
  static constexpr float kMostTorque = 2;
  static constexpr double kMostSpin = 8;
  static constexpr double kTimeStep = 0.05;

  std::vector<Setting> arguments() override { return {{"g", kind::number(gravity_, 0, 1000)}}; }

  std::vector<double> reach() const override { return {1, 1, kMostSpin}; }

  void serialize_task(const Archive& archive) override {
    archive("angle", angle_);
    archive("spin", spin_);
  }

  void restart(Rng& rng) override {
    angle_ = rng.uniform(-pi, pi);
    spin_ = rng.uniform(-1, 1);
  }

  Outcome advance(const Array& action, Rng& /*rng*/) override {
    const float torque = std::clamp(action.values<float>()[0], -kMostTorque, kMostTorque);
    const double lean = std::remainder(angle_, 2 * pi);
    const double cost = lean * lean + 0.1 * spin_ * spin_ + 0.001 * torque * torque;
    spin_ += kTimeStep * (1.5 * gravity_ * std::sin(angle_) + 3 * torque);
    spin_ = std::clamp(spin_, -kMostSpin, kMostSpin);
    angle_ += kTimeStep * spin_;
    return {.reward = -cost};
  }

  Array observe() const override {
    return Array::floats({std::cos(angle_), std::sin(angle_), spin_});
  }

  double gravity_ = kGravity;
  double angle_ = 0;  // From upright.
  double spin_ = 0;
};

}  // namespace

std::unique_ptr<BuiltInEnv> make_pendulum() { return std::make_unique<Pendulum>(); }

}  // namespace reverie

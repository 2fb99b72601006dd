#include <cmath>
#include <numbers>

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

/// Push a cart left or right to keep its pole up. The dynamics are those of Barto, Sutton and
/// Anderson (1983), in SI units.
class CartPole final : public BuiltInEnv {
 public:
  CartPole() : BuiltInEnv(500) {}

  Spaces spaces() const override { return Spaces::of(Field::vector(4), Field::discrete(2)); }
  std::optional<double> solved_return() const override {
    return 0.95 * static_cast<double>(time_limit());
  }
  double frames_per_second() const override { return 1 / kTimeStep; }

  Array render() const override {
    Canvas canvas(160, 400);
    const double x = 200 * (1 + position_ / kTrackEnd);
    canvas.box({0, 130}, {400, 131}, {0, 0, 0});
    canvas.box({x - 18, 120}, {x + 18, 140}, {60, 60, 60});
    canvas.line({x, 122}, {x + 84 * std::sin(angle_), 122 - 84 * std::cos(angle_)}, 7,
                {202, 152, 101});
    return canvas.picture();
  }

 private:
  static constexpr double kGravity = 9.8;
  static constexpr double kPoleMass = 0.1;
  static constexpr double kTotalMass = 1.0 + kPoleMass;
  static constexpr double kHalfLength = 0.5;
  static constexpr double kForce = 10;
  static constexpr double kTimeStep = 0.02;
  static constexpr double kTrackEnd = 2.4;
  static constexpr double kFallen = 12 * std::numbers::pi / 180;

  std::vector<double> reach() const override {
    return {2 * kTrackEnd, HUGE_VAL, 2 * kFallen, HUGE_VAL};
  }

  void serialize_task(const Archive& archive) override {
    archive("position", position_);
    archive("velocity", velocity_);
    archive("angle", angle_);
    archive("spin", spin_);
  }

  void restart(Rng& rng) override {
    for (double* value : {&position_, &velocity_, &angle_, &spin_}) {
      *value = rng.uniform(-0.05, 0.05);
    }
  }

  Outcome advance(const Array& action, Rng& /*rng*/) override {
    constexpr double kMoment = kPoleMass * kHalfLength;
    const double force = action.values<int64_t>()[0] == 1 ? kForce : -kForce;
    const double sin = std::sin(angle_);
    const double cos = std::cos(angle_);
    const double push = (force + kMoment * spin_ * spin_ * sin) / kTotalMass;
    const double spin_rate = (kGravity * sin - cos * push) /
                             (kHalfLength * (4.0 / 3 - kPoleMass * cos * cos / kTotalMass));
    position_ += kTimeStep * velocity_;
    velocity_ += kTimeStep * (push - kMoment * spin_rate * cos / kTotalMass);
    angle_ += kTimeStep * spin_;
    spin_ += kTimeStep * spin_rate;
    return {.reward = 1,
            .terminated = std::abs(position_) > kTrackEnd || std::abs(angle_) > kFallen};
  }

  Array observe() const override { return Array::floats({position_, velocity_, angle_, spin_}); }

  double position_ = 0;
  double velocity_ = 0;
  double angle_ = 0;
  double spin_ = 0;
};

}  // namespace

std::unique_ptr<BuiltInEnv> make_cart_pole() { return std::make_unique<CartPole>(); }

}  // namespace reverie

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

/// A pixel task that needs memory. The first frame shows a red square on the left or the right. The
/// square then vanishes, and a bar along the bottom counts the delay. When the bar is full and
/// green, the action picks a side. The reward is 1 for the square's side and −1 for the other. The
/// last frame, which comes too late to act on, shows the square again. Without memory the mean
/// return is 0.
class Recall final : public BuiltInEnv {
 public:
  Recall() : BuiltInEnv(1000) {}

  Spaces spaces() const override {
    return Spaces::of(Field::image(size_, size_, 3), Field::discrete(2));
  }
  std::optional<double> solved_return() const override { return 0.95; }
  double frames_per_second() const override { return 2; }

  Array render() const override {
    const int64_t zoom = 256 / size_;
    Canvas canvas(size_ * zoom, size_ * zoom);
    canvas.paste(observe(), 0, 0, zoom);
    return canvas.picture();
  }

 private:
  std::vector<Setting> arguments() override {
    return {{"size", kind::count(size_, 16, 256)}, {"delay", kind::count(delay_, 1, 256)}};
  }

  void serialize_task(const Archive& archive) override { archive("side", side_); }

  void restart(Rng& rng) override { side_ = rng.below(2); }

  Outcome advance(const Array& action, Rng& /*rng*/) override {
    if (elapsed() <= delay_) return {.reward = 0};
    return {.reward = action.values<int64_t>()[0] == side_ ? 1.0 : -1.0, .terminated = true};
  }

  Array observe() const override {
    Canvas canvas(size_, size_, {0, 0, 0});
    const auto at = [](int64_t x, int64_t y) {
      return Canvas::Point{static_cast<double>(x), static_cast<double>(y)};
    };
    const int64_t half = size_ / 2;
    if (elapsed() == 0 || elapsed() > delay_) {
      canvas.box(at(side_ * half, 0), at((side_ + 1) * half, half), {255, 0, 0});
    } else {
      canvas.box(at(0, size_ - size_ / 4), at(size_ * elapsed() / delay_, size_),
                 elapsed() < delay_ ? Colour{255, 255, 255} : Colour{0, 255, 0});
    }
    return canvas.picture();
  }

  int64_t size_ = 32;
  int64_t delay_ = 3;
  int64_t side_ = 0;
};

}  // namespace

std::unique_ptr<BuiltInEnv> make_recall() { return std::make_unique<Recall>(); }

}  // namespace reverie

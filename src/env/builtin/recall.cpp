#include <algorithm>
#include <array>

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

/// A pixel task that needs memory. The first frame shows a red square on the left or the right.
/// It then vanishes, and a bar along the bottom counts the delay. When the bar is full and green,
/// the action picks a side: 1 for the square's and −1 for the other. The last frame, which comes
/// too late to act on, shows the square again. Without memory the mean return is 0.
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
    Array image(DType::kUint8, {size_, size_, 3});
    const auto fill = [&](int64_t top, int64_t left, int64_t height, int64_t width, Colour colour) {
      for (int64_t y = top; y < top + height; ++y) {
        for (int64_t x = left; x < left + width; ++x) {
          std::ranges::copy(colour, &image.values<uint8_t>()[(y * size_ + x) * 3]);
        }
      }
    };
    const int64_t half = size_ / 2;
    const int64_t bar = size_ / 4;
    if (elapsed() == 0 || elapsed() > delay_) {
      fill(0, side_ * half, half, half, {255, 0, 0});
    } else if (elapsed() < delay_) {
      fill(size_ - bar, 0, bar, size_ * elapsed() / delay_, {255, 255, 255});
    } else {
      fill(size_ - bar, 0, bar, size_, {0, 255, 0});
    }
    return image;
  }

  int64_t size_ = 32;
  int64_t delay_ = 3;
  int64_t side_ = 0;
};

}  // namespace

std::unique_ptr<BuiltInEnv> make_recall() { return std::make_unique<Recall>(); }

}  // namespace reverie

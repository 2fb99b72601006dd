#include "base/canvas.h"

#include <algorithm>
#include <cmath>

namespace reverie {

void Canvas::paint(Point top_left, Point bottom_right, Colour colour, const auto& inside) {
  const auto pixel = [](double at, int64_t side) {
    return std::isnan(at) ? 0 : std::lround(std::clamp(at, 0.0, static_cast<double>(side)));
  };
  const int64_t height = picture_.shape()[0];
  const int64_t width = picture_.shape()[1];
  const std::span<uint8_t> values = picture_.values<uint8_t>();
  const int64_t left = pixel(top_left.x, width);
  const int64_t right = pixel(bottom_right.x, width);
  for (int64_t y = pixel(top_left.y, height), bottom = pixel(bottom_right.y, height); y < bottom;
       ++y) {
    for (int64_t x = left; x < right; ++x) {
      if (inside(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5))
        std::ranges::copy(colour, &values[(y * width + x) * 3]);
    }
  }
}

Canvas::Canvas(int64_t height, int64_t width, Colour background)
    : picture_(DType::kUint8, {height, width, 3}) {
  box({0, 0}, {HUGE_VAL, HUGE_VAL}, background);
}

void Canvas::box(Point top_left, Point bottom_right, Colour colour) {
  paint(top_left, bottom_right, colour, [](double, double) { return true; });
}

void Canvas::line(Point from, Point to, double thickness, Colour colour) {
  const double radius = thickness / 2;
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const auto is_near = [&](double x, double y) {
    const double along =
        std::clamp(((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy + 1e-12), 0.0, 1.0);
    return std::hypot(x - from.x - along * dx, y - from.y - along * dy) <= radius;
  };
  paint({std::min(from.x, to.x) - radius, std::min(from.y, to.y) - radius},
        {std::max(from.x, to.x) + radius, std::max(from.y, to.y) + radius}, colour, is_near);
}

void Canvas::paste(const Array& picture, int64_t top, int64_t left, int64_t zoom) {
  const int64_t width = std::min(picture.shape()[1] * zoom, picture_.shape()[1] - left);
  for (int64_t y = 0; y < std::min(picture.rows() * zoom, picture_.rows() - top); ++y) {
    const std::span<const std::byte> from = picture.row(y / zoom);
    const std::span<std::byte> to = picture_.row(top + y);
    for (int64_t x = 0; x < width; ++x) std::copy_n(&from[x / zoom * 3], 3, &to[(left + x) * 3]);
  }
}

}  // namespace reverie

#pragma once

#include <array>

#include "base/array.h"

namespace reverie {

using Colour = std::array<uint8_t, 3>;

/// A picture to draw on: uint8 [height, width, 3]. Drawing is clipped to its edges.
class Canvas {
 public:
  struct Point {
    double x;  // From the left, in pixels.
    double y;  // From the top.
  };

  Canvas(int64_t height, int64_t width, Colour background = {255, 255, 255});

  void box(Point top_left, Point bottom_right, Colour colour);
  /// Draws a line with round ends. A line of zero length is a disc.
  void line(Point from, Point to, double thickness, Colour colour);
  /// Draws a picture, enlarging each pixel to a square of side `zoom`.
  void paste(const Array& picture, int64_t top, int64_t left, int64_t zoom = 1);

  const Array& picture() const { return picture_; }

 private:
  /// Colours the pixels in the box whose centres are `inside`.
  void paint(Point top_left, Point bottom_right, Colour colour, const auto& inside);

  Array picture_;
};

}  // namespace reverie

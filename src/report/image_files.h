#pragma once

#include <string>

#include "base/array.h"

struct GifFileType;

/// Encoders for pictures, which are uint8 [height, width, 3].
namespace reverie {

std::string encode_png(const Array& picture);

/// An animation that loops. Each frame gets its own 256 colours, and is compressed as it comes.
class Gif {
 public:
  explicit Gif(double frames_per_second);
  ~Gif();
  Gif(const Gif&) = delete;
  Gif& operator=(const Gif&) = delete;

  /// Adds a frame. Throws std::runtime_error if its size differs from the first frame's.
  void add(const Array& frame);
  /// Returns the encoded GIF. At least one frame must have been added.
  std::string finish();

 private:
  void start(const Shape& shape);

  int hundredths_;
  Shape shape_;
  std::string bytes_;
  GifFileType* file_ = nullptr;
};

std::string encode_gif(const std::vector<Array>& frames);

}  // namespace reverie

#pragma once

#include "kernels/matmul.h"

/// Convolutions between large images and small ones, as products with the large ones' patches. The
/// patches are only ever laid out a few hundred at a time, so they stay in cache.
///
/// An image is one row, channels last. The kernel has a row for each of the small image's channels,
/// and that row is [side, side, the large image's channels].
namespace reverie::kernels {

struct ImageSize {
  size_t height;
  size_t width;
  size_t channels;
};

struct Convolution {
  ImageSize large;
  ImageSize small;
  size_t side;
  size_t stride;
  size_t padding;  // Above and to the left. Below and to the right, it is whatever the sizes need.
  Multiply multiply;

  void shrink(In large_images, In kernel, Out small_images) const;
  /// The transposed convolution.
  void grow(In small_images, In kernel, Out large_images) const;
  /// For either direction: one set of images is the input, and the other the output's gradient.
  void add_kernel_gradient(In large_images, In small_images, Out gradient) const;
};

}  // namespace reverie::kernels

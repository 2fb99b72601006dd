#pragma once

#include "kernels/matmul.h"

/// Convolutions between large and small images, computed as matmuls with patches of the large
/// images. Only a few hundred patches are unpacked at a time, so that they stay in cache.
///
/// An image is one row, with channels last. The kernel has one row for each channel of the small
/// image. Each of those rows is [side, side, the large image's channels].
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
  size_t padding;  // Top and left. The bottom and right padding follow from the sizes.
  Multiply multiply;

  void shrink(In large_images, In kernel, Out small_images) const;
  /// Computes the transposed convolution.
  void grow(In small_images, In kernel, Out large_images) const;
  /// Adds the kernel's gradient for `shrink` or `grow`. One set of images is the input, and the
  /// other is the output's gradient.
  void add_kernel_gradient(In large_images, In small_images, Out gradient) const;
};

}  // namespace reverie::kernels

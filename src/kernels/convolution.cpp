#include "kernels/convolution.h"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

/// The part of a patch that lies inside its image, as one contiguous run of values for each row.
struct Overlap {
  size_t in_patch;  // Where the first run starts.
  size_t in_images;
  size_t runs;
  size_t run;  // The number of values in each run.
};

/// Calls `use(i, overlap)` for `count` of the small images' pixels, from `first` on.
HWY_INLINE void each_patch(const Convolution shape, size_t first, size_t count, const auto& use) {
  const auto [height, width, channels] = shape.large;
  for (size_t i = 0; i < count;) {
    const size_t line = (first + i) / shape.small.width;
    const size_t top = line % shape.small.height * shape.stride;  // Includes padding, like `left`.
    const size_t row = shape.padding - std::min(shape.padding, top);
    const size_t runs = std::min(shape.side, height + shape.padding - top) - row;
    const size_t image_row = line / shape.small.height * height + top + row - shape.padding;
    for (size_t x = (first + i) % shape.small.width; x < shape.small.width && i < count; ++x, ++i) {
      const size_t left = x * shape.stride;
      const size_t column = shape.padding - std::min(shape.padding, left);
      use(i,
          Overlap{.in_patch = (row * shape.side + column) * channels,
                  .in_images = (image_row * width + left + column - shape.padding) * channels,
                  .runs = runs,
                  .run = (std::min(shape.side, width + shape.padding - left) - column) * channels});
    }
  }
}

/// Copies patches out of the images. Each patch needs one SIMD vector of spare room at its end.
void cut_patches(const Convolution& shape, In images, size_t first, Out patches) {
  const size_t side = shape.side;
  const size_t patch_row = side * shape.large.channels;
  const size_t image_row = shape.large.width * shape.large.channels;
  each_patch(shape, first, patches.count, [=](size_t i, const Overlap overlap) HWY_ATTR {
    const float* from = images.data + overlap.in_images;
    float* to = patches[i] + overlap.in_patch;
    if (overlap.runs < side || overlap.run < patch_row) {
      for (size_t j = 0; j < side * patch_row; j += kLanes) Whole{j}.store(all(0), patches[i]);
    }
    // Storing whole vectors is much faster. The lanes past the end of a run are zero, and the next
    // run overwrites them.
    const bool can_read_on =
        overlap.in_images + side * image_row + kLanes <= images.count * images.width;
    for (size_t row = 0; row < overlap.runs; ++row, from += image_row, to += patch_row) {
      across(overlap.run, [&](auto at) HWY_ATTR {
        const Whole whole{at.offset};
        __builtin_prefetch(from + at.offset + 2 * side * image_row);
        whole.store(can_read_on ? at.pad(whole.load(from), 0) : at.load(from), to);
      });
    }
  });
}

void add_patches(const Convolution& shape, In patches, size_t first, Out images) {
  const size_t patch_row = shape.side * shape.large.channels;
  const size_t image_row = shape.large.width * shape.large.channels;
  // Neighbouring patches overlap, and loading a value that is still being stored is slow. So each
  // pass handles every fourth patch.
  for (size_t turn = 0; turn < 4; ++turn) {
    each_patch(shape, first, patches.count, [=](size_t i, const Overlap overlap) HWY_ATTR {
      if (i % 4 != turn) return;
      const float* from = patches[i] + overlap.in_patch;
      float* to = images.data + overlap.in_images;
      for (size_t row = 0; row < overlap.runs; ++row, from += patch_row, to += image_row)
        across(overlap.run, [&](auto at) HWY_ATTR { at.store(at.load(to) + at.load(from), to); });
    });
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {
namespace {

HWY_EXPORT(cut_patches);
HWY_EXPORT(add_patches);

/// Calls `use(first, patches)` for successive chunks of the small images' pixels. `patches` is
/// scratch memory for one chunk's patches.
void in_chunks(const Convolution& shape, size_t images, const auto& use) {
  constexpr size_t kLine = 16;
  const size_t depth = shape.side * shape.side * shape.large.channels;
  const size_t chunk = depth <= 128 ? 64 : 256;  // Fits L1, or is enough for a fast matmul.
  // A power-of-two stride would map all rows to a few cache sets.
  const size_t stride = (depth / kLine + 2) * kLine | kLine;
  thread_local std::vector<float> space;
  space.resize(std::max(space.size(), chunk * stride + kLine));
  float* const aligned =
      space.data() + (kLine - reinterpret_cast<uintptr_t>(space.data()) / sizeof(float) % kLine);
  const size_t pixels = images * shape.small.height * shape.small.width;
  for (size_t first = 0; first < pixels; first += chunk)
    use(first, Out{.data = aligned, .count = std::min(chunk, pixels - first), .width = stride});
}

Strided rows_from(const float* data, size_t width) { return {data, width, 1}; }
Strided columns_from(const float* data, size_t height) { return {data, 1, height}; }

}  // namespace

void Convolution::shrink(In large_images, In kernel, Out small_images) const {
  in_chunks(*this, large_images.count, [&](size_t first, Out patches) {
    HWY_DYNAMIC_DISPATCH(cut_patches)(*this, large_images, first, patches);
    multiply({.a = rows_from(patches.data, patches.width),
              .b = columns_from(kernel.data, kernel.width),
              .depth = kernel.width,
              .out = {small_images.data + first * small.channels, patches.count, small.channels},
              .add = false},
             0, small.channels);
  });
}

void Convolution::grow(In small_images, In kernel, Out large_images) const {
  std::fill_n(large_images.data, large_images.count * large_images.width, 0.0F);
  in_chunks(*this, large_images.count, [&](size_t first, Out patches) {
    multiply({.a = rows_from(small_images.data + first * small.channels, small.channels),
              .b = rows_from(kernel.data, kernel.width),
              .depth = small.channels,
              .out = patches,
              .add = false},
             0, kernel.width);
    HWY_DYNAMIC_DISPATCH(add_patches)
    (*this, {patches.data, patches.count, patches.width}, first, large_images);
  });
}

void Convolution::add_kernel_gradient(In large_images, In small_images, Out gradient) const {
  in_chunks(*this, large_images.count, [&](size_t first, Out patches) {
    HWY_DYNAMIC_DISPATCH(cut_patches)(*this, large_images, first, patches);
    multiply({.a = columns_from(small_images.data + first * small.channels, small.channels),
              .b = rows_from(patches.data, patches.width),
              .depth = patches.count,
              .out = gradient,
              .add = true},
             0, gradient.width);
  });
}

}  // namespace reverie::kernels
#endif

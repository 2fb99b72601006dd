#include "nn/ops/convolution.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>

#include "kernels/convolution.h"
#include "nn/ops/fused.h"
#include "nn/ops/matmul.h"
#include "nn/ops/pool.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {
namespace {

constexpr int64_t kStride = 2;

Tensor random_kernel(int64_t inputs, int64_t outputs, Convolution form, bool doubles,
                     Initializer& init) {
  const int64_t side = form == Convolution::kNarrow ? 4 : 5;
  return init.random({doubles ? inputs : outputs, side, side, doubles ? outputs : inputs},
                     side * side * inputs, side * side * outputs);
}

// These two only permute axes. libtorch recognises channels-last memory and keeps that layout.
Tensor to_torch(const Tensor& x) { return x.permute({0, 3, 1, 2}); }
Tensor from_torch(const Tensor& x) { return x.permute({0, 2, 3, 1}); }

/// Runs the CPU's convolution kernels, outside autograd.
struct Convolver {
  kernels::Convolution shape;
  Tensor kernel;  // [the small images' channels, ...]

  /// Splits the images among tasks. Each task reads the whole kernel, so it needs enough pixels to
  /// make that worthwhile.
  ParallelRows shares(int64_t images, int64_t most = INT64_MAX) const {
    const auto pixels = static_cast<int64_t>(shape.small.height * shape.small.width);
    return {images, pixels * (kernel.size(0) + kernel.size(1) / 4),
            std::min(most, images * pixels / 128)};
  }

  Tensor operator()(const Tensor& x, bool grows) const {
    const auto [height, width, channels] = grows ? shape.large : shape.small;
    const Tensor y = at::empty({x.size(0), static_cast<int64_t>(height),
                                static_cast<int64_t>(width), static_cast<int64_t>(channels)},
                               at::kFloat);
    const auto apply =
        std::bind_front(grows ? &kernels::Convolution::grow : &kernels::Convolution::shrink, shape);
    shares(x.size(0)).run([&, from = x.flatten(1), to = y.flatten(1)](RowRange images) {
      return task(apply, images.in(from), RowRange{0, kernel.size(0)}.in(kernel), images.out(to));
    });
    return y;
  }

  Tensor kernel_gradient(const Tensor& large, const Tensor& small) const {
    const auto add = std::bind_front(&kernels::Convolution::add_kernel_gradient, shape);
    // Each task sums into its own copy of the gradient. The copies may take 4 MB in total, or up to
    // 128 MB if threads would otherwise be idle.
    const int64_t most = std::clamp<int64_t>(wanted_shares(), (1 << 20) / kernel.numel(),
                                             (32 << 20) / kernel.numel());
    return shares(large.size(0), most).sum(kernel.numel(), [&](RowRange images, kernels::Out sums) {
      return task(add, images.in(large.flatten(1)), images.in(small.flatten(1)),
                  RowRange{0, kernel.size(0)}.of(sums.data, kernel.size(1)));
    });
  }
};

struct Window {
  int64_t stride;
  int64_t padding;  // Above and to the left.
  bool grows = false;
};

Tensor fused_convolution(const Tensor& x, const Tensor& kernel, Window window) {
  const auto size = [&](int64_t times, int64_t over, int64_t channels) {
    return kernels::ImageSize{.height = static_cast<size_t>(x.size(1) * times / over),
                              .width = static_cast<size_t>(x.size(2) * times / over),
                              .channels = static_cast<size_t>(channels)};
  };
  const bool grows = window.grows;
  TORCH_CHECK(x.size(3) == kernel.size(grows ? 0 : 3), "convolution: the kernel does not fit ",
              x.sizes());
  const Convolver convolve{.shape = {.large = size(grows ? window.stride : 1, 1, kernel.size(3)),
                                     .small = size(1, grows ? 1 : window.stride, kernel.size(0)),
                                     .side = static_cast<size_t>(kernel.size(1)),
                                     .stride = static_cast<size_t>(window.stride),
                                     .padding = static_cast<size_t>(window.padding),
                                     .multiply = current_multiply()},
                           .kernel = data_of(kernel).flatten(1)};
  const Tensor values = data_of(x);
  const auto backward = [convolve, grows, input = save(x, values), sizes = kernel.sizes().vec()](
                            const Tensor& dy, const std::vector<bool>& needed) {
    Tensor dkernel;
    if (needed[1])
      dkernel =
          (grows ? convolve.kernel_gradient(dy, input()) : convolve.kernel_gradient(input(), dy))
              .view(sizes);
    return std::vector{needed[0] ? convolve(dy, !grows) : Tensor(), dkernel};
  };
  return with_gradient(convolve(values, grows), {x, kernel}, backward);
}

/// Convolves `x`. The result's sides are those of `x` divided by the stride, or multiplied by the
/// stride if the window `grows`.
Tensor convolution(Tensor x, const Tensor& kernel, Window window) {
  if (fuses(x) && fuses_product(kernel)) return fused_convolution(x, kernel, window);
  const auto given = [](const Tensor& images) { return narrowed(to_torch(images)); };
  const auto [stride, padding, grows] = window;
  if (grows) return from_torch(at::conv_transpose2d(given(x), given(kernel), {}, stride, padding));
  if (kernel.size(1) - stride == 2 * padding)
    return from_torch(at::conv2d(given(x), given(kernel), {}, stride, padding));
  x = at::constant_pad_nd(x, {0, 0, padding, padding + 1, padding, padding + 1});
  return from_torch(
      at::conv2d(given(x), given(kernel), {}, stride, /*padding=*/at::IntArrayRef{0, 0}));
}

Tensor halve_sides(const Tensor& x, const Tensor& kernel, Convolution form) {
  if (form != Convolution::kWide) return convolution(x, kernel, {.stride = kStride, .padding = 1});
  return max_pool(convolution(x, kernel, {.stride = 1, .padding = 2}));
}

/// Converts a wide 5×5 kernel to a 6×6 kernel for a transposed convolution. The wide kernel is
/// defined on the doubled image, in which each pixel is repeated or, if strided, placed on the odd
/// rows and columns among zeros. The 6×6 kernel gives the same result from the original image, with
/// about a third of the multiplications.
Tensor folded(const Tensor& kernel, Convolution form) {
  Tensor moved = at::constant_pad_nd(kernel.flip({1, 2}), {0, 0, 1, 0, 1, 0});
  if (form == Convolution::kWideStrided) return moved;
  const Tensor rows = moved + moved.roll(-1, 1);
  return rows + rows.roll(-1, 2);
}

Tensor double_sides(const Tensor& x, const Tensor& kernel, Convolution form) {
  const bool is_wide = form != Convolution::kNarrow;
  return convolution(x, is_wide ? folded(kernel, form) : kernel,
                     {.stride = kStride, .padding = is_wide ? 2 : 1, .grows = true});
}

}  // namespace

DownBlock::DownBlock(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init)
    : form(kind),
      kernel(random_kernel(inputs, outputs, kind, /*doubles=*/false, init)),
      norm(outputs, init) {}

Tensor DownBlock::operator()(const Tensor& x) const {
  return norm_silu(halve_sides(x, kernel, form), norm);
}

UpBlock::UpBlock(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init)
    : form(kind),
      kernel(random_kernel(inputs, outputs, kind, /*doubles=*/true, init)),
      norm(outputs, init) {}

Tensor UpBlock::operator()(const Tensor& x) const {
  return norm_silu(double_sides(x, kernel, form), norm);
}

UpOutput::UpOutput(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init)
    : form(kind),
      kernel(random_kernel(inputs, outputs, kind, /*doubles=*/true, init)),
      bias(init.constant({outputs}, 0)) {}

Tensor UpOutput::operator()(const Tensor& x) const {
  // Add the bias to a whole line of pixels at a time, because a loop over so few channels is slow.
  const Tensor y = widened(double_sides(x, kernel, form));
  return (y.flatten(2) + bias.repeat(y.size(2))).view_as(y);
}

}  // namespace reverie::nn

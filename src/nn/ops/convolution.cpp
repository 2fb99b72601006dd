#include "nn/ops/convolution.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/max_pool2d.h>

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

// Neither moves a value: libtorch sees channels-last memory, and keeps to it.
Tensor to_torch(const Tensor& x) { return narrowed(x.permute({0, 3, 1, 2})); }
Tensor from_torch(const Tensor& x) { return x.permute({0, 2, 3, 1}); }

Tensor halve_sides(const Tensor& x, const Tensor& kernel, Convolution form) {
  const auto convolve = [&](const Tensor& input, int64_t stride, int64_t padding) {
    return at::conv2d(to_torch(input), to_torch(kernel), {}, stride, padding);
  };
  if (form == Convolution::kNarrow) return from_torch(convolve(x, kStride, 1));
  if (form == Convolution::kWide) return from_torch(at::max_pool2d(convolve(x, 1, 2), {2, 2}));
  return from_torch(convolve(at::constant_pad_nd(x, {0, 0, 1, 2, 1, 2}), kStride, 0));
}

/// A wide kernel is defined on the doubled image: each pixel repeated, or if strided, put on the
/// odd rows and columns among zeros. This 6×6 one gives the same by a transposed convolution of the
/// image itself, with about a third of the products.
Tensor folded(const Tensor& kernel, Convolution form) {
  Tensor moved = at::constant_pad_nd(kernel.flip({1, 2}), {0, 0, 1, 0, 1, 0});
  if (form == Convolution::kWideStrided) return moved;
  const Tensor rows = moved + moved.roll(-1, 1);
  return rows + rows.roll(-1, 2);
}

Tensor double_sides(const Tensor& x, const Tensor& kernel, Convolution form,
                    const Tensor& bias = {}) {
  const bool is_wide = form != Convolution::kNarrow;
  return from_torch(
      at::conv_transpose2d(to_torch(x), to_torch(is_wide ? folded(kernel, form) : kernel),
                           bias.defined() ? narrowed(bias) : bias, kStride, is_wide ? 2 : 1));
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
  return widened(double_sides(x, kernel, form, bias));
}

}  // namespace reverie::nn

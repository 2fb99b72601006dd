#include "nn/convolution.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>

#include "nn/precision.h"

namespace reverie::nn {
namespace {

constexpr int64_t kSide = 4;
constexpr int64_t kStride = 2;
constexpr int64_t kPadding = 1;

Tensor random_kernel(int64_t first, int64_t last, Initializer& init) {
  return init.random({first, kSide, kSide, last}, kSide * kSide * first, kSide * kSide * last);
}

// Neither moves a value: libtorch sees channels-last memory, and keeps to it.
Tensor to_torch(const Tensor& x) { return narrowed(x.permute({0, 3, 1, 2})); }
Tensor from_torch(const Tensor& x) { return widened(x.permute({0, 2, 3, 1})); }

Tensor double_sides(const Tensor& x, const Tensor& kernel, const Tensor& bias = {}) {
  return from_torch(at::conv_transpose2d(
      to_torch(x), to_torch(kernel), bias.defined() ? narrowed(bias) : bias, kStride, kPadding));
}

}  // namespace

DownBlock::DownBlock(int64_t inputs, int64_t outputs, Initializer& init)
    : kernel(random_kernel(outputs, inputs, init)), norm(outputs, init) {}

Tensor DownBlock::operator()(const Tensor& x) const {
  const Tensor y = at::conv2d(to_torch(x), to_torch(kernel), {}, kStride, kPadding);
  return norm_silu(from_torch(y), norm);
}

UpBlock::UpBlock(int64_t inputs, int64_t outputs, Initializer& init)
    : kernel(random_kernel(inputs, outputs, init)), norm(outputs, init) {}

Tensor UpBlock::operator()(const Tensor& x) const {
  return norm_silu(double_sides(x, kernel), norm);
}

UpOutput::UpOutput(int64_t inputs, int64_t outputs, Initializer& init)
    : kernel(random_kernel(inputs, outputs, init)), bias(init.constant({outputs}, 0)) {}

Tensor UpOutput::operator()(const Tensor& x) const { return double_sides(x, kernel, bias); }

}  // namespace reverie::nn

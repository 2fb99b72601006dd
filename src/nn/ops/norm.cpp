#include "nn/ops/norm.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>

#include "nn/ops/saved_norm.h"

namespace reverie::nn {
namespace {

Tensor fused_norm_silu(const Tensor& x, const Norm& norm) {
  const SavedNorm saved(x, norm);
  const auto forward = [saved] {
    const Tensor y = at::empty_like(saved.x);
    ParallelRows(y).run([&](RowRange rows) {
      return task(kernels::norm_silu, rows.in(saved.x), saved.read_norm(), rows.out(y));
    });
    return y;
  };
  const auto backward = [saved](const Tensor& dy, const std::vector<bool>&) {
    return saved.backward([&](RowRange rows, kernels::Out dx, auto dnorm) {
      return task(kernels::norm_silu_backward, rows.in(saved.x), saved.read_norm(), rows.in(dy), dx,
                  dnorm);
    });
  };
  // Recompute only large outputs. Short rows are slow to recompute, and a small output saves little
  // memory.
  const bool is_worth_remaking = x.size(-1) >= 32 && x.numel() >= 1 << 19;
  return with_gradient(forward(), {x, norm.gain.value, norm.shift.value}, backward,
                       is_worth_remaking ? forward : Saved());
}

Tensor cuda_norm_silu(const Tensor& x, const Norm& norm) {
  const Device* const device = &current_device();
  const SavedNorm saved(x, norm);
  const cuda::Grid grid = packed_grid_over(x);
  const Tensor y = new_activation(x);
  device->launch(
      {cuda::NormSilu{.grid = grid, .x = matrix(saved.x), .norm = saved.norm(), .y = matrix(y)}});
  const auto backward = [=](const std::vector<Tensor>& dy, const std::vector<bool>& needed) {
    const Tensor dx = at::empty_like(saved.x);
    device->launch({cuda::NormSiluBackward{.grid = grid,
                                           .x = matrix(saved.x),
                                           .norm = saved.norm(),
                                           .dy = matrix(rows_of(dy[0])),
                                           .out = saved.gradients(dx, grid, needed)}});
    return std::vector{dx};
  };
  return with_gradients(y, {x, norm.gain.value, norm.shift.value}, backward)[0];
}

}  // namespace

Tensor Norm::operator()(const Tensor& x) const {
  if (!is_rms) return at::layer_norm(x, {x.size(-1)}, gain.value, shift.value, epsilon());
  const Tensor biased = x + shift.value;
  return biased * (biased.square().mean(-1, /*keepdim=*/true) + epsilon()).rsqrt() * gain.value;
}

Tensor norm_silu(const Tensor& x, const Norm& norm) {
  TORCH_CHECK(x.size(-1) == norm.width(), "norm_silu: the norm does not fit ", x.sizes());
  if (launches(x)) return cuda_norm_silu(x, repeated(norm));
  const Tensor wide = widened(x);
  return fuses(wide) ? fused_norm_silu(wide, norm) : at::silu(norm(wide));
}

}  // namespace reverie::nn

#include "nn/norm.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>

#include <algorithm>

#include "kernels/norm.h"
#include "nn/fused.h"

namespace reverie::nn {
namespace {

constexpr float kEpsilon = 1e-3F;

Tensor plain_norm(const Tensor& x, const Norm& norm) {
  return at::layer_norm(x, {x.size(-1)}, norm.gain, norm.shift, kEpsilon);
}

Tensor plain_norm_silu(const Tensor& x, const Norm& norm) { return at::silu(plain_norm(x, norm)); }

Tensor plain_gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  const std::vector<Tensor> thirds = plain_norm(x, norm).chunk(3, -1);
  const Tensor candidate = (thirds[0].sigmoid() * thirds[1]).tanh();
  const Tensor update = (thirds[2] - 1).sigmoid();
  return update * candidate + (1 - update) * h;
}

/// What both fused operations keep of their input and their norm.
struct Saved {
  Saved(const Tensor& input, const Norm& norm)
      : x(data_of(input)), gain(data_of(norm.gain)), shift(data_of(norm.shift)) {}

  kernels::Norm norm() const {
    return {.gain = gain.const_data_ptr<float>(),
            .shift = shift.const_data_ptr<float>(),
            .epsilon = kEpsilon};
  }

  /// Runs `kernel(rows, dx, dnorm)` over all rows. Returns the gradients of x, gain and shift.
  std::vector<Tensor> backward(const auto& kernel) const {
    const Shares shares(x);
    const Tensor dx = at::empty_like(x);
    const int64_t width = x.size(-1);
    const int64_t stride = 2 * width + 32;  // Keeps the threads' sums on separate cache lines.
    std::vector<float> sums(shares.size() * stride);
    shares.run([&](RowRange rows, int64_t share) {
      float* const own = &sums[share * stride];
      kernel(rows, rows.out(dx), kernels::NormGradients{.gain = own, .shift = own + width});
    });
    for (int64_t i = stride; i < std::ssize(sums); ++i) sums[i % stride] += sums[i];
    const Tensor dgain = at::empty_like(gain);
    const Tensor dshift = at::empty_like(shift);
    std::copy_n(sums.begin(), width, dgain.data_ptr<float>());
    std::copy_n(sums.begin() + width, width, dshift.data_ptr<float>());
    return {dx, dgain, dshift};
  }

  Tensor x;
  Tensor gain;
  Tensor shift;
};

Tensor fused_norm_silu(const Tensor& x, const Norm& norm) {
  const Saved saved(x, norm);
  const Tensor y = at::empty_like(saved.x);
  Shares(x).run([&](RowRange rows, int64_t) {
    kernels::norm_silu(rows.in(saved.x), saved.norm(), rows.out(y));
  });
  const auto backward = [saved](const Tensor& dy, const std::vector<bool>&) {
    return saved.backward([&](RowRange rows, kernels::Out dx, kernels::NormGradients dnorm) {
      kernels::norm_silu_backward(rows.in(saved.x), saved.norm(), rows.in(dy), dx, dnorm);
    });
  };
  return with_gradient(y, {x, norm.gain, norm.shift}, backward);
}

Tensor fused_gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  const Saved saved(x, norm);
  const Tensor old = data_of(h);
  const Tensor next = at::empty_like(old);
  Shares(x).run([&](RowRange rows, int64_t) {
    kernels::gru_gate(rows.in(saved.x), saved.norm(), rows.in(old), rows.out(next));
  });
  const auto backward = [saved, old](const Tensor& dnext, const std::vector<bool>&) {
    const Tensor dh = at::empty_like(old);
    std::vector<Tensor> gradients =
        saved.backward([&](RowRange rows, kernels::Out dx, kernels::NormGradients dnorm) {
          kernels::gru_gate_backward(rows.in(saved.x), saved.norm(), rows.in(old), rows.in(dnext),
                                     dx, rows.out(dh), dnorm);
        });
    gradients.push_back(dh);
    return gradients;
  };
  return with_gradient(next, {x, norm.gain, norm.shift, h}, backward);
}

}  // namespace

Tensor norm_silu(const Tensor& x, const Norm& norm) {
  TORCH_CHECK(x.size(-1) == norm.gain.numel(), "norm_silu: the norm does not fit ", x.sizes());
  return fuses(x) ? fused_norm_silu(x, norm) : plain_norm_silu(x, norm);
}

Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  TORCH_CHECK(x.size(-1) == norm.gain.numel() && x.size(-1) == 3 * h.size(-1) &&
                  row_count(x) == row_count(h),
              "gru_gate: ", x.sizes(), " does not fit the norm and the state ", h.sizes());
  return fuses(x) ? fused_gru_gate(x, norm, h) : plain_gru_gate(x, norm, h);
}

}  // namespace reverie::nn

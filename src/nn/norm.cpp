#include "nn/norm.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>

#include <algorithm>

#include "kernels/norm.h"
#include "nn/fused.h"

namespace reverie::nn {
namespace {

float epsilon_of(const Norm& norm) { return norm.is_rms ? 1e-4F : 1e-3F; }

Tensor plain_norm(const Tensor& x, const Norm& norm) {
  if (!norm.is_rms) return at::layer_norm(x, {x.size(-1)}, norm.gain, norm.shift, epsilon_of(norm));
  const Tensor biased = x + norm.shift;
  return biased * (biased.square().mean(-1, /*keepdim=*/true) + epsilon_of(norm)).rsqrt() *
         norm.gain;
}

Tensor plain_gate(const Tensor& x, const Tensor& h) {
  const std::vector<Tensor> thirds = x.chunk(3, -1);
  const Tensor candidate = (thirds[0].sigmoid() * thirds[1]).tanh();
  const Tensor update = (thirds[2] - 1).sigmoid();
  return update * candidate + (1 - update) * h;
}

/// Runs `task_for(rows, sums)` over the rows of `x`, which adds their share to `count` sums.
Tensor sum_over_rows(const Tensor& x, int64_t count, const auto& task_for) {
  const Shares shares(x);
  // The padding keeps the threads' sums on separate cache lines.
  const Tensor space = at::empty({shares.size(), count + 32}, at::kFloat);
  const kernels::Out sums = RowRange{0, shares.size()}.out(space);
  shares.run([&](RowRange rows) {
    return [count, own = sums[rows.share], task = task_for(rows, sums[rows.share])] {
      std::fill_n(own, count, 0.0F);
      task();
    };
  });
  Shares::one().run([&](RowRange) {
    return [count, sums] {
      for (size_t i = 1; i < sums.count; ++i)
        std::transform(sums[0], sums[0] + count, sums[i], sums[0], std::plus());
    };
  });
  return space.as_strided({count}, {1});
}

/// What the fused operations keep of their input and their norm.
struct Saved {
  Saved(const Tensor& input, Norm given) : x(data_of(input)), values(std::move(given)) {
    values.gain = data_of(values.gain);
    values.shift = data_of(values.shift);
  }

  kernels::Norm norm() const {
    return {.gain = values.gain.const_data_ptr<float>(),
            .shift = values.shift.const_data_ptr<float>(),
            .epsilon = epsilon_of(values),
            .is_rms = values.is_rms};
  }

  /// Runs `task_for(rows, dx, dnorm)` over all rows. Returns the gradients of x, gain and shift.
  std::vector<Tensor> backward(const auto& task_for) const {
    const Tensor dx = at::empty_like(x);
    const int64_t width = x.size(-1);
    const Tensor dnorm = sum_over_rows(x, 2 * width, [&](RowRange rows, float* sums) {
      return task_for(rows, rows.out(dx),
                      kernels::NormGradients{.gain = sums, .shift = sums + width});
    });
    return {dx, dnorm.narrow(0, 0, width), dnorm.narrow(0, width, width)};
  }

  Tensor x;
  Norm values;
};

Tensor fused_norm_silu(const Tensor& x, const Norm& norm) {
  const Saved saved(x, norm);
  const Tensor y = at::empty_like(saved.x);
  Shares(x).run([&](RowRange rows) {
    return std::bind_front(kernels::norm_silu, rows.in(saved.x), saved.norm(), rows.out(y));
  });
  const auto backward = [saved](const Tensor& dy, const std::vector<bool>&) {
    return saved.backward([&](RowRange rows, kernels::Out dx, kernels::NormGradients dnorm) {
      return std::bind_front(kernels::norm_silu_backward, rows.in(saved.x), saved.norm(),
                             rows.in(dy), dx, dnorm);
    });
  };
  return with_gradient(y, {x, norm.gain, norm.shift}, backward);
}

Tensor fused_gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  const Saved saved(x, norm);
  const Tensor old = data_of(h);
  const Tensor next = at::empty_like(old);
  Shares(x).run([&](RowRange rows) {
    return std::bind_front(kernels::gru_gate, rows.in(saved.x), saved.norm(), rows.in(old),
                           rows.out(next));
  });
  const auto backward = [saved, old](const Tensor& dnext, const std::vector<bool>&) {
    const Tensor dh = at::empty_like(old);
    std::vector<Tensor> gradients =
        saved.backward([&](RowRange rows, kernels::Out dx, kernels::NormGradients dnorm) {
          return std::bind_front(kernels::gru_gate_backward, rows.in(saved.x), saved.norm(),
                                 rows.in(old), rows.in(dnext), dx, rows.out(dh), dnorm);
        });
    gradients.push_back(dh);
    return gradients;
  };
  return with_gradient(next, {x, norm.gain, norm.shift, h}, backward);
}

Tensor fused_block_gate(const Tensor& input, const Tensor& bias, const Tensor& h, int64_t groups) {
  const Tensor x = data_of(input);
  const Tensor offsets = data_of(bias);
  const Tensor old = data_of(h);
  const Tensor next = at::empty_like(old);
  Shares(x).run([&](RowRange rows) {
    return std::bind_front(kernels::block_gate, rows.in(x), offsets.const_data_ptr<float>(), groups,
                           rows.in(old), rows.out(next));
  });
  return with_gradient(next, {input, bias, h}, [=](const Tensor& dnext, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    const Tensor dh = at::empty_like(old);
    const Tensor dbias = sum_over_rows(x, x.size(-1), [&](RowRange rows, float* sums) {
      return std::bind_front(kernels::block_gate_backward, rows.in(x),
                             offsets.const_data_ptr<float>(), groups, rows.in(old), rows.in(dnext),
                             rows.out(dx), rows.out(dh), sums);
    });
    return std::vector{dx, dbias, dh};
  });
}

}  // namespace

Tensor norm_silu(const Tensor& x, const Norm& norm) {
  TORCH_CHECK(x.size(-1) == norm.gain.numel(), "norm_silu: the norm does not fit ", x.sizes());
  return fuses(x) ? fused_norm_silu(x, norm) : at::silu(plain_norm(x, norm));
}

Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  TORCH_CHECK(!norm.is_rms && x.size(-1) == norm.gain.numel() && x.size(-1) == 3 * h.size(-1) &&
                  row_count(x) == row_count(h),
              "gru_gate: ", x.sizes(), " does not fit the norm and the state ", h.sizes());
  return fuses(x) ? fused_gru_gate(x, norm, h) : plain_gate(plain_norm(x, norm), h);
}

Tensor block_gate(const Tensor& x, const Tensor& bias, const Tensor& h, int64_t groups) {
  TORCH_CHECK(x.size(-1) == bias.numel() && x.size(-1) == 3 * h.size(-1) &&
                  h.size(-1) % groups == 0 && row_count(x) == row_count(h),
              "block_gate: ", x.sizes(), " does not fit the bias and the state ", h.sizes());
  if (fuses(x)) return fused_block_gate(x, bias, h, groups);
  return plain_gate((x + bias).unflatten(-1, {groups, -1}), h.unflatten(-1, {groups, -1}))
      .flatten(-2);
}

}  // namespace reverie::nn

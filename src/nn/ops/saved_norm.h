#pragma once

#include <algorithm>

#include "nn/ops/launch.h"
#include "nn/ops/norm.h"
#include "nn/ops/repeats.h"

/// What the kernels that start with a norm share.
namespace reverie::nn {

/// Runs `task_for(rows, sums)` over the rows of `x`, which adds their share to `count` sums.
Tensor sum_over_rows(const Tensor& x, int64_t count, const auto& task_for) {
  const ParallelRows shares(x);
  // The padding keeps the threads' sums on separate cache lines.
  const Tensor space = at::empty({shares.size(), count + 32}, at::kFloat);
  const kernels::Out sums = RowRange{0, shares.size()}.out(space);
  shares.run([&](RowRange rows) {
    return [count, own = sums[rows.share], task = task_for(rows, sums[rows.share])] {
      std::fill_n(own, count, 0.0F);
      task();
    };
  });
  ParallelRows::one().run([&](RowRange) {
    return [count, sums] {
      for (size_t i = 1; i < sums.count; ++i)
        std::transform(sums[0], sums[0] + count, sums[i], sums[0], std::plus());
    };
  });
  return space.as_strided({count}, {1});
}

/// What an operation keeps of its input and its norm. Its graph inputs start with x, gain, shift.
struct SavedNorm {
  SavedNorm(const Tensor& input, Norm given) : x(data_of(input)), values(std::move(given)) {
    values.gain.value = data_of(values.gain.value);
    values.shift.value = data_of(values.shift.value);
  }

  kernels::Norm norm() const {
    return {.gain = values.gain.value.const_data_ptr<float>(),
            .shift = values.shift.value.const_data_ptr<float>(),
            .epsilon = values.epsilon(),
            .is_rms = values.is_rms};
  }

  /// On a CPU: runs `task_for(rows, dx, dnorm)` over all rows, and returns the three gradients.
  std::vector<Tensor> backward(const auto& task_for) const {
    const Tensor dx = at::empty_like(x);
    const int64_t width = x.size(-1);
    const Tensor dnorm = sum_over_rows(x, 2 * width, [&](RowRange rows, float* sums) {
      return task_for(rows, rows.out(dx),
                      kernels::NormGradients{.gain = sums, .shift = sums + width});
    });
    return {dx, dnorm.narrow(0, 0, width), dnorm.narrow(0, width, width)};
  }

  /// For a CUDA kernel, which leaves the norm's own gradients with its repeats.
  cuda::NormGradients gradients(const Tensor& dx, const cuda::Grid& grid,
                                const std::vector<bool>& needed) const {
    return {.x = matrix(dx),
            .gain = needed[1] ? values.gain.repeats->sums(grid) : cuda::Sums(),
            .shift = needed[2] ? values.shift.repeats->sums(grid) : cuda::Sums()};
  }

  Tensor x;
  Norm values;
};

}  // namespace reverie::nn

#pragma once

#include "nn/ops/launch.h"
#include "nn/ops/norm.h"
#include "nn/ops/repeats.h"

/// Helpers for the operations that start with a norm.
namespace reverie::nn {

/// The input and the norm that an operation saves for its backward pass. The operation's first
/// three autograd inputs must be x, gain and shift.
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

  /// Returns `norm()` together with the memory that it reads, for a CPU task.
  Pointing<kernels::Norm, 2> read_norm() const {
    return {.value = norm(),
            .extents = {extent_of(values.gain.value, false), extent_of(values.shift.value, false)}};
  }

  /// Runs `task_for(rows, dx, dnorm)` over all rows on a CPU. Returns the gradients of x, gain and
  /// shift.
  std::vector<Tensor> backward(const auto& task_for) const {
    const Tensor dx = at::empty_like(x);
    const int64_t width = x.size(-1);
    const Tensor dnorm = ParallelRows(x).sum(2 * width, [&](RowRange rows, kernels::Out sums) {
      const Pointing<kernels::NormGradients> own{
          .value = {.gain = sums.data, .shift = sums.data + width}, .extents = {extent_of(sums)}};
      return task_for(rows, rows.out(dx), own);
    });
    return {dx, dnorm.narrow(0, 0, width), dnorm.narrow(0, width, width)};
  }

  /// Returns where a CUDA kernel writes its gradients. The gradients of gain and shift go to their
  /// Repeats.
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

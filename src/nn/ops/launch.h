#pragma once

#include "kernels/cuda/kernel.h"
#include "nn/ops/fused.h"
#include "nn/runtime/device.h"
#include "nn/runtime/precision.h"

/// Helpers for the operations that have a CUDA kernel. Their backward passes run on an autograd
/// thread, outside any DeviceScope or PrecisionScope. So each backward pass captures its device,
/// and takes its precision from its tensors' types.
namespace reverie::nn {

namespace cuda = kernels::cuda;

/// Returns whether an operation on `x` launches its CUDA kernel.
inline bool launches(const Tensor& x) { return current_kernels() == Kernels::kCuda && !x.is_cpu(); }

/// Returns a tensor's values as [rows, last axis], detached from the autograd graph. A matrix with
/// gaps between its rows is not copied. An undefined tensor stays undefined.
inline Tensor rows_of(const Tensor& x) {
  if (!x.defined()) return x;
  if (x.dim() == 2 && x.stride(1) == 1) return x.tensor_data();
  return data_of(x).view({-1, x.size(-1)});
}

/// Returns a kernel's view of a contiguous tensor, or of a tensor from `rows_of`. An undefined
/// tensor gives an absent matrix.
inline cuda::Matrix matrix(const Tensor& x) {
  if (!x.defined()) return {};
  const at::ScalarType type = x.scalar_type();
  TORCH_CHECK(type == at::kFloat || type == at::kBFloat16 || type == at::kHalf,
              "a CUDA kernel cannot take ", type);
  return {.data = x.data_ptr(),
          .stride = x.dim() == 2 ? x.stride(0) : x.size(-1),
          .width = static_cast<int>(x.size(-1)),
          .type = type == at::kFloat  ? cuda::Type::kFloat32
                  : type == at::kHalf ? cuda::Type::kFloat16
                                      : cuda::Type::kBfloat16};
}

inline cuda::Grid grid_over(const Tensor& x) { return {row_count(x), x.size(-1)}; }
inline cuda::Grid packed_grid_over(const Tensor& x) {
  return cuda::Grid::of_packs(row_count(x), x.size(-1));
}

/// Allocates an output that a matmul will read. It has the shape of `x`, is contiguous, and is in
/// the current precision.
inline Tensor new_activation(const Tensor& x) {
  return at::empty(x.sizes(), x.options().dtype(current_precision()));
}

}  // namespace reverie::nn

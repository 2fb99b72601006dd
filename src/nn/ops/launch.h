#pragma once

#include "kernels/cuda/kernel.h"
#include "nn/ops/fused.h"
#include "nn/runtime/device.h"
#include "nn/runtime/precision.h"

/// What the operations with a CUDA kernel share. Their backward passes run on a thread of
/// autograd's, outside our scopes, so they keep their device and go by their tensors' types.
namespace reverie::nn {

namespace cuda = kernels::cuda;

/// Whether an operation on `x` launches its CUDA kernel.
inline bool launches(const Tensor& x) { return current_kernels() == Kernels::kCuda && !x.is_cpu(); }

/// A tensor's values as [rows, last axis], with no tie to the autograd graph. Rows that lie apart
/// are not copied. An undefined tensor stays so.
inline Tensor rows_of(const Tensor& x) {
  if (!x.defined()) return x;
  if (x.dim() == 2 && x.stride(1) == 1) return x.tensor_data();
  return data_of(x).view({-1, x.size(-1)});
}

/// Of a contiguous tensor, or one from `rows_of`. An undefined one is absent.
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

/// For an output that goes on to a product: like `x`, but contiguous and in the current precision.
inline Tensor new_activation(const Tensor& x) {
  return at::empty(x.sizes(), x.options().dtype(current_precision()));
}

}  // namespace reverie::nn

#pragma once

#include <functional>
#include <vector>

#include "nn/runtime/compute.h"
#include "nn/runtime/shares.h"
#include "nn/tensor.h"

/// Helpers that pass tensors to fused kernels, and connect the results to autograd.
namespace reverie::nn {

/// Returns whether an operation on `x` uses its fused CPU kernel.
inline bool fuses(const Tensor& x) {
  return current_kernels() != Kernels::kPlain && x.is_cpu() && x.scalar_type() == at::kFloat;
}

/// Returns a tensor's values, contiguous and detached from the autograd graph.
inline Tensor data_of(const Tensor& x) { return x.tensor_data().contiguous(); }

/// A backward pass, which computes each input's gradient from the output's gradient. A gradient
/// that is zero or not `needed` may be left undefined. The function may capture only tensors that
/// `data_of` returned.
using Backward =
    std::function<std::vector<Tensor>(const Tensor& gradient, const std::vector<bool>& needed)>;

/// A function that supplies a saved tensor's values to a backward pass.
using Saved = std::function<Tensor()>;

/// Returns `output`, connected to the autograd graph as a function of `inputs`. The optional
/// `remake` recomputes the output from tensors that `backward` already holds, which saves memory.
Tensor with_gradient(const Tensor& output, at::TensorList inputs, Backward backward,
                     Saved remake = {});

/// Saves the `values` of `x` for a backward pass. If `x` has a `remake` function, the values are
/// recomputed instead of stored.
Saved save(const Tensor& x, Tensor values);

/// The forms of `Backward` and `with_gradient` for several outputs. The outputs' gradients may be
/// non-contiguous or undefined. Inputs may be undefined too.
using JointBackward = std::function<std::vector<Tensor>(const std::vector<Tensor>& gradients,
                                                        const std::vector<bool>& needed)>;
std::vector<Tensor> with_gradients(at::TensorList outputs, at::TensorList inputs,
                                   JointBackward backward);

/// Works like `with_gradient`, but `backward` runs even if no gradient reaches the output.
Tensor with_final_gradient(const Tensor& output, const Tensor& input, Backward backward);

}  // namespace reverie::nn

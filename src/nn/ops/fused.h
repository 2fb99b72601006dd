#pragma once

#include <functional>
#include <vector>

#include "nn/runtime/compute.h"
#include "nn/runtime/shares.h"
#include "nn/tensor.h"

/// What the fused operations share: the way from tensors to kernels, and back into autograd.
namespace reverie::nn {

/// Whether an operation on `x` takes the CPU's fused form.
inline bool fuses(const Tensor& x) {
  return current_kernels() != Kernels::kPlain && x.is_cpu() && x.scalar_type() == at::kFloat;
}

/// A tensor's values, contiguous and with no tie to the autograd graph.
inline Tensor data_of(const Tensor& x) { return x.tensor_data().contiguous(); }

/// From the output's gradient, gives each input's. Those that are not `needed`, or zero, may be
/// left undefined. It must hold tensors only as `data_of` returns them.
using Backward =
    std::function<std::vector<Tensor>(const Tensor& gradient, const std::vector<bool>& needed)>;

/// Gives a tensor's values to a backward pass.
using Saved = std::function<Tensor()>;

/// Returns `output`, tied into the graph as a function of `inputs`. `remake`, if given, computes it
/// again from what `backward` holds anyway.
Tensor with_gradient(const Tensor& output, at::TensorList inputs, Backward backward,
                     Saved remake = {});

/// Holds `values`, which are those of `x`, unless they can be remade.
Saved save(const Tensor& x, Tensor values);

/// The same for several outputs. Their gradients come as they are: perhaps not contiguous, and some
/// undefined. Inputs may be undefined too.
using JointBackward = std::function<std::vector<Tensor>(const std::vector<Tensor>& gradients,
                                                        const std::vector<bool>& needed)>;
std::vector<Tensor> with_gradients(at::TensorList outputs, at::TensorList inputs,
                                   JointBackward backward);

/// As `with_gradient`, but `backward` runs even if no gradient reaches the output.
Tensor with_final_gradient(const Tensor& output, const Tensor& input, Backward backward);

}  // namespace reverie::nn

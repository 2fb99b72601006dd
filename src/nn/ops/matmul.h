#pragma once

#include "kernels/matmul.h"
#include "nn/tensor.h"

namespace reverie::nn {

/// Returns whether multiplications by `weight` use the functions below instead of libtorch's
/// autograd operators.
bool fuses_product(const Tensor& weight);

/// Converts `x` to the precision in which `matmul` takes it. Code that passes one tensor to many
/// matmuls can convert the tensor once.
Tensor operand(const Tensor& x);

/// Returns the CPU's matmul kernel for the current precision.
kernels::Multiply current_multiply();
/// Returns the most tasks to split `rows` among, if each task has to read a whole weight.
int64_t row_shares(int64_t rows);

/// Computes out = a·b, or out += a·b, outside autograd. `out` must be contiguous. On a CPU all
/// three are float32, and a and b are rounded if the precision is bfloat16. On a GPU, a and b are
/// already in the current precision, and `out` is in that precision or in float32.
void matmul(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

/// Computes a `matmul` for each index of the first axis. Only the last axis of `out` has to be
/// contiguous.
void multiply_each(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

}  // namespace reverie::nn

#pragma once

#include "kernels/matmul.h"
#include "nn/tensor.h"

namespace reverie::nn {

/// Whether products with `weight` are left to the functions below, and not to autograd.
bool fuses_product(const Tensor& weight);

/// `x` as such a product takes it. Code that feeds many products can ask for it once.
Tensor operand(const Tensor& x);

/// The CPU's kernel for the current precision.
kernels::Multiply current_multiply();
/// The most shares to cut that many rows into, if each share has to read a whole weight.
int64_t row_shares(int64_t rows);

/// out = a·b, or out += a·b, outside autograd. `out` is contiguous. On a CPU all are float32, and
/// a and b are rounded if the precision is bfloat16. On a GPU they come in their precision, and
/// `out` is in that too, or in float32.
void matmul(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

/// The same for each index of a first axis. Only the last axis of `out` need be contiguous.
void multiply_each(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

}  // namespace reverie::nn

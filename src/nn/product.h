#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// out = a·b, or out += a·b, for CPU matrices outside autograd. `out` is contiguous. If the
/// precision is bfloat16, a and b are rounded to it.
void multiply(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

/// The same for each index of a first axis. Only the last axis of `out` need be contiguous.
void multiply_each(const Tensor& a, const Tensor& b, const Tensor& out, bool add = false);

}  // namespace reverie::nn

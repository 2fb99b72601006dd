#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// Returns the sum of squares of each row: [N, width] → [N].
Tensor sum_of_squares(const Tensor& x);

}  // namespace reverie::nn

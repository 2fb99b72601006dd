#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// [N, width] → [N]
Tensor sum_of_squares(const Tensor& x);

}  // namespace reverie::nn

#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// Returns the maximum of each 2×2 block of pixels. `images` is [N, H, W, C], with even sides.
Tensor max_pool(const Tensor& images);

}  // namespace reverie::nn

#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// The largest of each 2×2 pixels. `images` is [N, H, W, C], with even sides.
Tensor max_pool(const Tensor& images);

}  // namespace reverie::nn

#pragma once

#include "kernels/cuda/kernel.h"

namespace reverie::testing {

/// Runs a CUDA kernel's body on the calling thread, one team after another, with one lane in each.
void run_on_one_lane(const kernels::cuda::Kernel& kernel);

}  // namespace reverie::testing

#pragma once

#include <variant>

#include "kernels/cuda/adam.h"
#include "kernels/cuda/gate.h"
#include "kernels/cuda/normal.h"
#include "kernels/cuda/pool.h"
#include "kernels/cuda/restart.h"
#include "kernels/cuda/twohot.h"

struct CUstream_st;

namespace reverie::kernels::cuda {

/// The arguments of one launch of any kernel.
struct Kernel {
  std::variant<Adam, BlockGate, BlockGateBackward, GruGate, GruGateBackward, MaxPool,
               MaxPoolBackward, NormSilu, NormSiluBackward, Restart, RestartBackward, Sample,
               SampleBackward, SampleNormal, SampleNormalBackward, TwohotLoss, TwohotLossBackward,
               TwohotMean, TwohotMeanBackward>
      call;
};

/// Launches the kernel on the current GPU. Only a build with nvcc defines this function. Check
/// cudaGetLastError for failure.
void launch(const Kernel& kernel, CUstream_st* stream);

}  // namespace reverie::kernels::cuda

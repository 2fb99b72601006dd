#pragma once

#include "nn/runtime/gpu.h"

namespace reverie::testing {

/// A device that computes on the CPU but keeps a GPU's rules: it refuses to mix its tensors with
/// the host's, and replays a capture with the very addresses and numbers that it recorded. It
/// runs the bodies of our CUDA kernels, and its backward passes are on a thread of autograd's.
std::shared_ptr<const nn::Device> pretend_gpu();

/// How many kernels a real GPU would have launched for all its work so far, outside replays.
int64_t pretend_launches();

/// A real GPU where the build finds one, and the pretend one everywhere else.
inline bool has_real_gpu() { return !nn::gpus().empty(); }
inline std::shared_ptr<const nn::Device> gpu() {
  return has_real_gpu() ? nn::open_gpu(0, {}) : pretend_gpu();
}
/// Whether that one runs our CUDA kernels.
inline bool gpu_has_kernels() { return !has_real_gpu() || nn::has_cuda_kernels(); }

}  // namespace reverie::testing

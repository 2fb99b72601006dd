#include "nn/runtime/gpu.h"

namespace reverie::nn {

bool is_built_for_cuda() { return false; }

bool has_cuda_kernels() { return false; }

const std::vector<Gpu>& gpus() {
  static const std::vector<Gpu> none;
  return none;
}

std::shared_ptr<const Device> open_gpu(int64_t /*index*/, const LearnerGroup& /*group*/) {
  throw std::logic_error("this build has no CUDA");
}

GpuUsage gpu_usage(int64_t /*index*/) { throw std::logic_error("this build has no CUDA"); }

}  // namespace reverie::nn

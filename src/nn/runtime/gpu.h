#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nn/runtime/compute.h"

/// cuda.cpp defines these functions, or without_cuda.cpp in a build without CUDA.
namespace reverie::nn {

struct Gpu {
  int64_t index;
  std::string name;
  std::string id;
  double bytes;
};

struct GpuUsage {
  double peak_bytes;    // The most memory that libtorch has reserved.
  int64_t graph_nodes;  // The size of the largest CUDA graph so far.
};

bool is_built_for_cuda();
/// Returns whether the build includes Reverie's own CUDA kernels, which need nvcc.
bool has_cuda_kernels();
/// Returns the GPUs that this process can use. If a driver is installed but fails, the reason is
/// printed to standard error.
const std::vector<Gpu>& gpus();
/// Opens a GPU. All learners of a connected group must call this together.
std::shared_ptr<const Device> open_gpu(int64_t index, const LearnerGroup& group);
/// Returns this process's usage of a GPU that it has opened.
GpuUsage gpu_usage(int64_t index);

}  // namespace reverie::nn

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nn/runtime/compute.h"

/// cuda.cpp defines these, or else without_cuda.cpp.
namespace reverie::nn {

struct Gpu {
  int64_t index;
  std::string name;
  std::string id;
  double bytes;
};

struct GpuUsage {
  double peak_bytes;    // That libtorch has reserved.
  int64_t graph_nodes;  // Of the largest graph so far.
};

bool is_built_for_cuda();
/// Whether nvcc has built our own kernels too.
bool has_cuda_kernels();
/// Those that this process can use. If a driver is there but fails, it says why on standard error.
const std::vector<Gpu>& gpus();
/// All of a connected group must call this together.
std::shared_ptr<const Device> open_gpu(int64_t index, const LearnerGroup& group);
/// By this process, of a GPU that it has opened.
GpuUsage gpu_usage(int64_t index);

}  // namespace reverie::nn

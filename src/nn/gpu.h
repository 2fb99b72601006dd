#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nn/compute.h"

/// cuda.cpp defines these, or else without_cuda.cpp.
namespace reverie::nn {

bool is_built_for_cuda();
/// Of each GPU that this process can use.
std::vector<std::string> gpu_names();
/// All of a connected team must call this together.
std::shared_ptr<const Device> open_gpu(int64_t index, const Team& team);

}  // namespace reverie::nn

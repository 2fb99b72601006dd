#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nn/compute.h"

/// cuda.cpp defines these, or else without_cuda.cpp.
namespace reverie::nn {

struct Gpu {
  int64_t index;
  std::string name;
  std::string id;
  double bytes;
};

bool is_built_for_cuda();
/// Those that this process can use. If a driver is there but fails, it says why on standard error.
const std::vector<Gpu>& gpus();
/// All of a connected team must call this together.
std::shared_ptr<const Device> open_gpu(int64_t index, const Team& team);

}  // namespace reverie::nn

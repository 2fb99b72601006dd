#pragma once

#include "nn/compute.h"

namespace reverie::testing {

/// A device that computes on the CPU but keeps a GPU's rules: it refuses to mix its tensors with
/// the host's, and replays a capture with the very addresses and numbers that it recorded.
std::shared_ptr<const nn::Device> pretend_gpu();

/// Of any capture so far.
int64_t pretend_replays();

}  // namespace reverie::testing

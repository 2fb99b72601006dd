#pragma once

#include "config/config.h"
#include "nn/runtime/gpu.h"

/// These functions spread a run's work over learners and devices. None of them communicates.
namespace reverie {

/// Returns a single-learner config with this learner's share of the batch, environment copies,
/// threads and memory.
Config share_of(Config config, const LearnerGroup& group);

/// Returns a string that is equal for two learners only if they see the same GPUs.
std::string visible_gpus();

/// Returns this learner's GPU, or nullopt for the CPU. Throws InputError if `device` asks for a GPU
/// that does not exist.
std::optional<nn::Gpu> choose_gpu(const std::string& device, const LearnerGroup& group);

/// Throws InputError if a setting needs a GPU or CUDA kernels, and the run has none.
void check_gpu_settings(const Config& config, bool has_gpu);

/// Adapts a stored agent's config to one learner and to this machine's cores and GPUs.
Config for_this_machine(Config config);

}  // namespace reverie

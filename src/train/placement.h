#pragma once

#include "config/config.h"
#include "nn/runtime/gpu.h"

/// How a run's work is spread over learners and devices. Nothing here communicates.
namespace reverie {

/// The config of a lone learner that had only this one's batch, environments, threads and memory.
Config share_of(Config config, const LearnerGroup& group);

/// The same for two learners only if they see the same GPUs.
std::string visible_gpus();

/// Nothing stands for the CPU. Throws InputError if `device` asks for a GPU that is not there.
std::optional<nn::Gpu> choose_gpu(const std::string& device, const LearnerGroup& group);

/// Throws InputError if a setting needs a GPU or CUDA kernels, and the run has none.
void check_gpu_settings(const Config& config, bool has_gpu);

/// For one learner that looks at a stored agent, on whatever this machine has.
Config for_this_machine(Config config);

}  // namespace reverie

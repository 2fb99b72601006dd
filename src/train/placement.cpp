#include "train/placement.h"

#include <algorithm>

#include "base/errors.h"
#include "base/machine.h"

namespace reverie {

Config share_of(Config config, const LearnerGroup& group) {
  const int64_t learners = group.size();
  const int64_t cores = group.cores_each() - (config.is_real_time() ? 1 : 0);  // Acting needs one.
  config.threads = std::max<int64_t>(1, config.threads ? *config.threads / learners : cores);
  if (learners == 1) return config;

  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const int64_t envs = group.share(config.num_envs).count;
  const double part = real(envs) / real(config.num_envs);
  config.num_learners = 0;
  config.batch_size /= learners;
  config.num_envs = envs;
  if (config.num_env_runners > 0) {
    config.num_env_runners =
        std::clamp<int64_t>(group.share(config.num_env_runners).count, 1, envs);
  }
  config.replay_capacity =
      static_cast<int64_t>(std::clamp(part * real(config.replay_capacity), 1.0, 0x1p62));
  if (config.replay_memory_mb) *config.replay_memory_mb *= part;
  config.data.memory_mb = config.data.memory_mb
                              ? *config.data.memory_mb / real(learners)
                              : memory_bytes() / 4 / 1e6 / real(group.on_this_host());
  return config;
}

std::string visible_gpus() {
  std::string ids;
  for (const nn::Gpu& gpu : nn::gpus()) ids += gpu.id;
  return ids;
}

std::optional<nn::Gpu> choose_gpu(const std::string& device, const LearnerGroup& group) {
  if (device == "cpu") return std::nullopt;
  const std::vector<nn::Gpu>& gpus = nn::gpus();
  if (gpus.empty() && device == "auto") return std::nullopt;
  if (!nn::is_built_for_cuda()) {
    throw InputError(
        "device is {}, but this build has no CUDA; use device=cpu, or run ./dev on a machine with "
        "an NVIDIA GPU",
        device);
  }
  if (gpus.empty()) {
    throw InputError("device is {}, but no GPU was found; check nvidia-smi, or use device=cpu",
                     device);
  }
  const int64_t first = device.starts_with("cuda:") ? std::stoll(device.substr(5)) : 0;
  const auto [index, sharers] = group.gpu_rank();
  if (first + sharers > std::ssize(gpus)) {
    throw InputError(
        "device is {}, which needs GPU number {} for {} learner{} here, but the last GPU is number "
        "{}; lower num_learners, or choose another device",
        device, first + sharers - 1, sharers, sharers == 1 ? "" : "s", gpus.size() - 1);
  }
  return gpus[first + index];
}

void check_gpu_settings(const Config& config, bool has_gpu) {
  if (config.precision == "tf32" && !has_gpu)
    throw InputError("precision=tf32 needs a GPU; on a CPU, use float32 or bfloat16");
  if (config.kernels != "cuda") return;
  if (!has_gpu) throw InputError("kernels=cuda needs a GPU; on a CPU, use kernels=fused");
  if (!nn::has_cuda_kernels()) {
    throw InputError(
        "kernels=cuda needs a build with the nvcc of libtorch's CUDA version; use kernels=fused");
  }
}

Config for_this_machine(Config config) {
  config.num_learners = 0;
  config.threads = std::min(config.threads.value_or(1), usable_cores());
  if (config.device == "cpu") return config;
  config.device = "auto";
  const bool has_gpu = !nn::gpus().empty();
  if (config.precision == "tf32" && !has_gpu) config.precision = "float32";
  if (config.kernels == "cuda" && !(has_gpu && nn::has_cuda_kernels())) config.kernels = "fused";
  return config;
}

}  // namespace reverie

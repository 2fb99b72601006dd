#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "distributed/learner_group.h"

namespace reverie::nn {

class Device;

std::shared_ptr<const Device> cpu_device(const LearnerGroup& group = {});

/// Selects the implementation of the operations.
/// - kFused: Reverie's kernels on a CPU. On a GPU, libtorch's operators with fewer launches.
/// - kCuda: the same as kFused, plus Reverie's CUDA kernels on a GPU.
/// - kPlain: the reference implementation, in ordinary libtorch operators.
enum class Kernels : uint8_t { kFused, kCuda, kPlain };

inline Kernels kernels_named(std::string_view name) {
  if (name == "cuda") return Kernels::kCuda;
  return name == "plain" ? Kernels::kPlain : Kernels::kFused;
}

/// While this object exists, the calling thread's operations use the given kernels. The fused
/// kernels also reuse memory and flush denormal numbers to zero. Adam's moments would otherwise
/// decay into denormals.
class KernelScope {
 public:
  explicit KernelScope(Kernels kernels);
  ~KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;

 private:
  Kernels outer_;
  std::vector<uint8_t> flushed_;  // The previous flush setting of each worker thread.
};

/// Returns the calling thread's kernels, which are kPlain outside any KernelScope.
Kernels current_kernels();

/// Isolates Reverie from a host program that uses libtorch too. While this object exists, the
/// host's no-grad, inference and autocast modes are off. The destructor restores the host's OpenMP
/// settings.
class HostTorchGuard {
 public:
  explicit HostTorchGuard(std::optional<int64_t> threads = std::nullopt);
  ~HostTorchGuard();
  HostTorchGuard(const HostTorchGuard&) = delete;
  HostTorchGuard& operator=(const HostTorchGuard&) = delete;

 private:
  struct Modes;
  std::unique_ptr<Modes> modes_;
};

/// Returns the version of the libtorch in this process, such as "2.13.0".
std::string loaded_libtorch();

void set_threads(int64_t count);
/// Makes the calling thread's operations single-threaded, whatever other threads do.
void work_alone();

/// Sets whether idle threads spin. Spinning threads start new work sooner, but keep their cores
/// from other work while they wait.
void let_idle_threads_spin(bool spin);

/// Measures the speed of a mid-sized matmul on the current threads, in operations per second.
double measure_product_rate();

}  // namespace reverie::nn

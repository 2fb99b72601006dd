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

/// The fused ones are ours on a CPU, and on a GPU put libtorch's together with fewer launches.
/// kCuda adds our own kernels there.
enum class Kernels : uint8_t { kFused, kCuda, kPlain };

inline Kernels kernels_named(std::string_view name) {
  if (name == "cuda") return Kernels::kCuda;
  return name == "plain" ? Kernels::kPlain : Kernels::kFused;
}

/// While this lives, the calling thread's operations use the given kernels. The fused ones also
/// reuse memory and flush denormal numbers, which Adam's moments would otherwise decay into.
class KernelScope {
 public:
  explicit KernelScope(Kernels kernels);
  ~KernelScope();
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;

 private:
  Kernels outer_;
  std::vector<uint8_t> flushed_;  // Before, in each of the calling thread's workers.
};

/// Plain outside any scope.
Kernels current_kernels();

/// For a call from a program that may use libtorch itself. While this lives, that program's modes
/// (no gradients, inference, autocast) are off; afterwards its OpenMP settings come back.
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

/// The version of the libtorch in this process, such as "2.13.0".
std::string loaded_libtorch();

void set_threads(int64_t count);
/// Keeps the calling thread's operations on that thread, whatever other threads do.
void work_alone();

/// Spinning threads start on work sooner, but take their cores from other work in the meantime.
void let_idle_threads_spin(bool spin);

/// The rate of a mid-sized matrix product on the current threads, in operations a second.
double measure_product_rate();

}  // namespace reverie::nn

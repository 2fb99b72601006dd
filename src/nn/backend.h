#pragma once

#include "core/config.h"
#include "nn/compute.h"
#include "nn/device.h"
#include "nn/module.h"
#include "nn/precision.h"

namespace reverie::nn {

/// How one agent computes. Copies share the device.
struct Backend {
  struct Scope {
    explicit Scope(const Backend& backend) : device(*backend.device), kernels(backend.kernels) {}

    DeviceScope device;
    KernelScope kernels;
  };

  std::shared_ptr<const Device> device = cpu_device();
  Kernels kernels = Kernels::kFused;
};

/// Runs an update in the config's precision, which nothing else uses. On a GPU, or for a small
/// model on a CPU, it captures the update's thousands of small operations once, and then replays
/// them.
///
/// `Inputs` lists its tensors in `parts`. Only their values may change between calls, and `update`
/// must read nothing else that changes on the host.
template <class Inputs>
class Updater {
 public:
  Updater(Backend backend, const Config& config, bool is_small = false)
      : backend_(std::move(backend)),
        precision_(precision_named(config.precision)),
        captures_(backend_.device->place().is_cpu()
                      ? is_small && !backend_.device->team().is_connected()
                      : config.cuda_graphs) {}

  void operator()(const Inputs& inputs, const std::function<void(const Inputs&)>& update) {
    const PrecisionScope scope(precision_);
    // Libraries set themselves up at their first use. A GPU's get a second, to be safe.
    const int64_t warm_ups = backend_.device->place().is_cpu() ? 1 : 2;
    if (!captures_ || calls_++ < warm_ups) return update(inputs);
    if (replay_) {
      for (const auto& [name, values] : parameters(inputs)) {
        const Tensor& held = held_.at(name);
        TORCH_CHECK(values.sizes() == held.sizes(), "the shape of ", name, " has changed");
        if (values.defined()) held.copy_(values);
      }
      replay_();
    } else {
      held_ = parameters(inputs);
      replay_ = backend_.device->capture([&] { update(inputs); });
      captures_ = replay_ != nullptr;
    }
  }

 private:
  Backend backend_;  // First, since NCCL hangs if it ends before a graph that uses it.
  Precision precision_;
  bool captures_;
  int64_t calls_ = 0;
  NamedTensors held_;  // The inputs that were captured.
  std::function<void()> replay_;
};

}  // namespace reverie::nn

#pragma once

#include <utility>

#include "config/config.h"
#include "nn/module.h"
#include "nn/ops/gpu_math.h"
#include "nn/runtime/compute.h"
#include "nn/runtime/device.h"
#include "nn/runtime/precision.h"
#include "nn/runtime/threads.h"

namespace reverie::nn {

/// The device, kernels and graph settings that one agent computes with. Copies share the device.
struct Backend {
  struct Scope {
    explicit Scope(const Backend& backend) : device(*backend.device), kernels(backend.kernels) {
      if (backend.is_gpu()) math.emplace(backend.allows_tf32);
    }

    DeviceScope device;
    KernelScope kernels;
    std::optional<GpuMathScope> math;
  };

  Backend(std::shared_ptr<const Device> place, const Config& config)
      : device(std::move(place)),
        kernels(kernels_named(config.kernels)),
        allows_tf32(config.precision == "tf32"),
        uses_graphs(is_gpu() ? config.cuda_graphs : kernels != Kernels::kPlain) {}

  bool is_gpu() const { return !device->place().is_cpu(); }

  std::shared_ptr<const Device> device;
  Kernels kernels;
  bool allows_tf32;
  bool uses_graphs;
};

/// Captures the operations of a function at the first call, and replays them at later calls. On a
/// GPU, the calling thread must already have run the function once, because the GPU's libraries
/// initialise at their first use and that cannot be captured.
///
/// `Inputs` lists its tensors in `parts`. Only the tensors' values may change between calls, and
/// the function must read nothing else that changes on the host.
template <class Inputs>
class Graph {
 public:
  explicit Graph(std::shared_ptr<const Device> device) : device_(std::move(device)) {}

  bool is_new() const { return is_new_; }

  void operator()(const Inputs& inputs, const std::function<void(const Inputs&)>& work) {
    if (std::exchange(is_new_, false)) {
      replay_ = device_->capture([&] { work(inputs); });
      if (replay_) held_ = parameters(inputs);
      return;
    }
    if (!replay_) {
      // Use the same threads as the first call did. A resumed run makes its first call at a later
      // update, and must get the same bits.
      const SerialOperators serial;
      return work(inputs);
    }
    for (const auto& [name, values] : parameters(inputs)) {
      const Tensor& held = held_.at(name);
      TORCH_CHECK(values.sizes() == held.sizes(), "the shape of ", name, " has changed");
      if (values.defined()) held.copy_(values);
    }
    replay_();
  }

 private:
  std::shared_ptr<const Device> device_;  // Declared first, so that it is destroyed last.
  bool is_new_ = true;
  NamedTensors held_;  // The inputs that were captured.
  std::function<void()> replay_;
};

/// Runs an update in the configured precision, and as a captured Graph where possible. Only updates
/// use that precision.
template <class Inputs>
class GraphedUpdate {
 public:
  GraphedUpdate(const Backend& backend, const Config& config, bool captures_on_cpu = false)
      : precision_(precision_named(config.precision)),
        // A CPU capture runs each libtorch operator on one thread, and cannot wait for other
        // learners.
        captures_(backend.uses_graphs &&
                  (backend.is_gpu() || (captures_on_cpu && precision_ != at::kHalf &&
                                        !backend.device->group().is_connected()))),
        warm_ups_(backend.is_gpu() ? 2 : 0),  // The second warm-up is a precaution.
        graph_(backend.device) {}

  void operator()(const Inputs& inputs, const std::function<void(const Inputs&)>& update) {
    const PrecisionScope scope(precision_);
    if (!captures_ || calls_++ < warm_ups_) return update(inputs);
    graph_(inputs, update);
  }

 private:
  Precision precision_;
  bool captures_;
  int64_t warm_ups_;
  int64_t calls_ = 0;
  Graph<Inputs> graph_;
};

}  // namespace reverie::nn

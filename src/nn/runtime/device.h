#pragma once

#include <c10/core/StreamGuard.h>

#include <functional>
#include <mutex>

#include "distributed/learner_group.h"
#include "nn/tensor.h"

namespace reverie::kernels::cuda {
struct Kernel;
}

namespace reverie::nn {

/// The device that holds an agent's tensors and exchanges them with the other learners. This base
/// class is the CPU.
class Device {
 public:
  explicit Device(LearnerGroup group = {}) : group_(std::move(group)) {}
  virtual ~Device() = default;

  const LearnerGroup& group() const { return group_; }

  virtual c10::Device place() const { return c10::kCPU; }
  virtual std::optional<c10::Stream> stream() const { return std::nullopt; }
  /// Returns a copy of `host` on the device. The caller may change `host` as soon as this returns.
  virtual Tensor upload(const Tensor& host) const;

  /// Averages `x` over all learners, in place. `x` must be contiguous float32.
  virtual void average(const Tensor& x) const;
  /// Returns all learners' `x`, stacked on a new first axis. `x` must be contiguous float32.
  virtual Tensor gather(const Tensor& x) const;

  /// Launches a CUDA kernel, or throws if the device has none. Any thread may call this.
  virtual void launch(const kernels::cuda::Kernel& kernel) const;
  /// Makes this device's future work wait for the work that is already queued on `other`.
  void follow(const Device& other) const;

  /// Runs `work`, and returns a function that repeats its operations on the same memory. The
  /// function is empty if the capture failed, and must not outlive the device. A GPU keeps every
  /// capture until the device is destroyed.
  virtual std::function<void()> capture(const std::function<void()>& work) const;

 private:
  friend class DeviceScope;

  LearnerGroup group_;
  mutable std::recursive_mutex turn_;
};

/// While this object exists, the calling thread creates its tensors on the device. Only one thread
/// at a time can hold a scope on a GPU, because a capture would record another thread's work.
class DeviceScope {
 public:
  explicit DeviceScope(const Device& device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  std::unique_lock<std::recursive_mutex> turn_;
  const Device* outer_;
  c10::OptionalStreamGuard stream_;
};

/// Returns the calling thread's device. Outside any DeviceScope, that is the CPU with no other
/// learners.
const Device& current_device();

/// Averages `x` over all learners, in place, and returns it. Every learner must call this function
/// and the next two in the same order.
Tensor average_over_learners(const Tensor& x);
/// Returns all learners' values, flattened into one axis.
Tensor pool_over_learners(const Tensor& x);
/// Returns all learners' rows, for a loss that is not a mean over rows. After the learners average
/// their gradients, the result equals the gradient of a single learner with all the rows.
Tensor rows_of_all_learners(const Tensor& x);

}  // namespace reverie::nn

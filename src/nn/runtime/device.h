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

/// Where an agent's tensors live, and how they reach the other learners. This class is the CPU.
class Device {
 public:
  explicit Device(LearnerGroup group = {}) : group_(std::move(group)) {}
  virtual ~Device() = default;

  const LearnerGroup& group() const { return group_; }

  virtual c10::Device place() const { return c10::kCPU; }
  virtual std::optional<c10::Stream> stream() const { return std::nullopt; }
  /// A copy of `host`, which may change as soon as this returns.
  virtual Tensor upload(const Tensor& host) const;

  /// Both take contiguous floats. The second puts the learners' tensors on a new first axis.
  virtual void average(const Tensor& x) const;
  virtual Tensor gather(const Tensor& x) const;

  /// Only a GPU can. Any thread may call it.
  virtual void launch(const kernels::cuda::Kernel& kernel) const;
  /// What this device is given from now on waits for what `other` has been given so far.
  void follow(const Device& other) const;

  /// Runs `work`. The result runs its operations again, on the same memory, or is empty. It must
  /// not outlive the device. A GPU keeps every capture until its own end.
  virtual std::function<void()> capture(const std::function<void()>& work) const;

 private:
  friend class DeviceScope;

  LearnerGroup group_;
  mutable std::recursive_mutex turn_;
};

/// While this lives, the calling thread's new tensors go to the device. Threads take turns on
/// a GPU, since a capture would take in another thread's work.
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

/// Outside any scope, the CPU of a learner that is alone.
const Device& current_device();

/// Every learner must call these in the same order. The first works in place.
Tensor average_over_learners(const Tensor& x);
/// All their values, in one axis.
Tensor pool_over_learners(const Tensor& x);
/// All their rows, for a loss that is no mean over rows. Once the learners' gradients are averaged,
/// they are those of a lone learner with all the rows.
Tensor rows_of_all_learners(const Tensor& x);

}  // namespace reverie::nn

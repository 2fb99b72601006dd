#include "nn/runtime/device.h"

#include <c10/core/Event.h>

#include <algorithm>
#include <utility>

#include "nn/runtime/capture.h"
#include "nn/runtime/compute.h"

namespace reverie::nn {
namespace {

thread_local const Device* active_device = nullptr;

}  // namespace

Tensor Device::upload(const Tensor& host) const {
  return host.to(place(), host.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

void Device::average(const Tensor& x) const {
  group_.average(std::span(x.data_ptr<float>(), x.numel()));
}

Tensor Device::gather(const Tensor& x) const {
  Tensor all = at::empty(stacked(group_.size(), x.sizes().vec()), at::kFloat);
  auto* next = static_cast<char*>(all.data_ptr());
  const std::string own(static_cast<const char*>(x.const_data_ptr()), x.nbytes());
  for (const std::string& part : group_.gather(own)) {
    TORCH_CHECK(part.size() == own.size(), "the learners are out of step");
    next = std::ranges::copy(part, next).out;
  }
  return all;
}

void Device::launch(const kernels::cuda::Kernel& /*kernel*/) const {
  TORCH_CHECK(false, "this device has no CUDA kernels");
}

void Device::follow(const Device& other) const {
  const std::optional<c10::Stream> ours = stream();
  const std::optional<c10::Stream> theirs = other.stream();
  if (!ours || !theirs) return;
  c10::Event done(theirs->device_type());
  done.record(*theirs);
  done.block(*ours);
}

std::function<void()> Device::capture(const std::function<void()>& work) const {
  return capture_on_cpu(work);
}

DeviceScope::DeviceScope(const Device& device)
    : turn_(device.place().is_cpu() ? decltype(turn_)() : std::unique_lock(device.turn_)),
      outer_(std::exchange(active_device, &device)),
      stream_(device.stream()) {}

DeviceScope::~DeviceScope() { active_device = outer_; }

std::shared_ptr<const Device> cpu_device(const LearnerGroup& group) {
  return std::make_shared<Device>(group);
}

const Device& current_device() {
  static const Device cpu;
  return active_device == nullptr ? cpu : *active_device;
}

Tensor average_over_learners(const Tensor& x) {
  if (current_device().group().is_connected()) current_device().average(x);
  return x;
}

Tensor pool_over_learners(const Tensor& x) {
  const Device& device = current_device();
  return (device.group().is_connected() ? device.gather(x.contiguous()) : x).flatten();
}

Tensor rows_of_all_learners(const Tensor& x) {
  const Device& device = current_device();
  const LearnerGroup& group = device.group();
  if (!group.is_connected()) return x;
  std::vector<Tensor> parts = device.gather(x.detach().contiguous()).unbind();
  parts[group.rank()] = x.detach() + group.size() * (x - x.detach());
  return at::cat(parts);
}

}  // namespace reverie::nn

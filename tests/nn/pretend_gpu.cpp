// It is libtorch's spare device type. Each operator is handed to the CPU, on the same memory.
#include "nn/pretend_gpu.h"

#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/record_function.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/FakeGuardImpl.h>
#include <torch/library.h>

#include <cstdio>
#include <set>

#include "kernels/one_lane.h"
#include "nn/runtime/call.h"
#include "nn/runtime/device.h"

namespace reverie::testing {
namespace {

using nn::Tensor;

const c10::Device kGpu(c10::kPrivateUse1, 0);

C10_REGISTER_GUARD_IMPL(PrivateUse1, c10::impl::FakeGuardImpl<c10::kPrivateUse1>)

struct Hooks : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

struct Launch {
  c10::OperatorHandle op;
  torch::jit::Stack arguments;
  torch::jit::Stack results;
};

using RawDataset = std::vector<std::function<void()>>;
RawDataset* raw = nullptr;
int64_t launches = 0;

/// A GPU's libtorch compiles these at their first use, which fails without a CUDA toolkit.
const std::set<std::string> kCompiledLate = {"aten::erfinv", "aten::erfinv_", "aten::erfc",
                                             "aten::exp2",   "aten::lgamma",  "aten::prod"};

bool only_allocates(const c10::FunctionSchema& schema) {
  return schema.name().starts_with("aten::empty");
}

/// The kernels that libtorch 2.11 usually launches for an operator. cuBLAS and cuDNN may add some.
int64_t launches_for(const Launch& launch) {
  const c10::FunctionSchema& schema = launch.op.schema();
  const std::string& name = schema.name();
  const bool is_view = !schema.is_mutable() && schema.hasAnyAliasInfo();
  if (is_view || only_allocates(schema) || name == "aten::resize_") return 0;
  const auto batches = [&](int64_t size) {
    return (std::ssize(launch.arguments[0].toListRef()) + size - 1) / size;
  };
  if (name == "aten::cat") return batches(64);
  if (name == "aten::_foreach_lerp_") return batches(64);
  if (name == "aten::_foreach_norm") return 2 * batches(110) + 2;
  if (name == "aten::addmm") {  // All but a bias is first copied to the result.
    const Tensor& addend = launch.arguments[0].toTensor();
    return addend.dim() == 1 && addend.size(0) > 1 ? 1 : 2;
  }
  if (name == "aten::sort") return 12;
  if (name == "aten::convolution_backward") return 3;
  return name == "aten::dot" || name == "aten::native_layer_norm_backward" ? 2 : 1;
}

/// A GPU sums a product of 16-bit values in float32, and rounds once. A CPU may be slow at them.
void call_on_host(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
  // Or else autograd's thread and a replay might share a sum out in different ways.
  if (at::get_num_threads() > 1) nn::set_threads(1);
  const std::string& name = op.schema().name();
  const bool is_product = name.ends_with("mm") || name.ends_with("mm_");
  if (!is_product || stack[0].toTensor().element_size() != 2) return op.callBoxed(stack);
  const at::ScalarType type = stack[0].toTensor().scalar_type();
  const c10::IValue written = name.ends_with("_") ? stack.front() : stack.back();
  for (c10::IValue& value : stack) {
    if (!value.isTensor()) continue;
    TORCH_CHECK(value.toTensor().scalar_type() == type, name, " got tensors of two types");
    value = value.toTensor().to(at::kFloat);
  }
  op.callBoxed(stack);
  const Tensor result = stack[0].toTensor();
  stack[0] = op.schema().is_mutable() ? written.toTensor().copy_(result) : result.to(type);
}

void repeat(const Launch& launch) {
  torch::jit::Stack fresh = launch.arguments;
  call_on_host(launch.op, fresh);
  const std::vector<Tensor> recorded = nn::tensors_in(launch.results);
  for (size_t i = 0; const Tensor& result : nn::tensors_in(fresh)) {
    if (const Tensor& home = recorded[i++]; !home.is_alias_of(result)) home.copy_(result);
  }
}

void alias(const Tensor& x, c10::Device device, const Tensor& into) {
  auto* const owner = new c10::Storage(x.storage());
  const auto release = [](void* held) { delete static_cast<c10::Storage*>(held); };
  into.unsafeGetTensorImpl()->set_storage_keep_dtype(
      {{}, owner->nbytes(), c10::DataPtr(owner->mutable_data(), owner, release, device)});
  into.unsafeGetTensorImpl()->set_sizes_and_strides(x.sizes(), x.strides(), x.storage_offset());
}

Tensor seen_on(c10::Device device, const Tensor& x) {
  const c10::InferenceMode ordinary(false);
  const auto key = device.is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::PrivateUse1;
  Tensor seen =
      at::detail::make_tensor<c10::TensorImpl>(c10::DispatchKeySet(key), x.dtype(), device);
  alias(x, device, seen);
  return seen;
}

c10::IValue to_host(const c10::IValue& value, const std::string& op) {
  if (value.isDevice()) return c10::Device(c10::kCPU);
  if (value.isTensorList()) {
    std::vector<Tensor> items = value.toTensorVector();
    for (Tensor& item : items) item = to_host(item, op).toTensor();
    return items;
  }
  if (!value.isTensor() || !value.toTensor().defined()) return value;
  const Tensor& x = value.toTensor();
  if (!x.is_cpu())
    return x.numel() == 0 ? at::empty(x.sizes(), x.scalar_type()) : seen_on(c10::kCPU, x);
  TORCH_CHECK(op == "aten::copy_" ? raw == nullptr : x.dim() == 0, op, " got a host tensor");
  return x;
}

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  TORCH_CHECK(raw == nullptr || schema.name() != "aten::_local_scalar_dense",
              "a capture cannot read a value");
  TORCH_CHECK(!kCompiledLate.contains(schema.name()), schema.name(), " needs NVRTC");
  const torch::jit::Stack given = torch::jit::pop(*stack, schema.arguments().size());
  Launch launch{.op = op};
  for (const c10::IValue& value : given) launch.arguments.push_back(to_host(value, schema.name()));
  launch.results = launch.arguments;
  call_on_host(op, launch.results);
  launches += launches_for(launch);
  if (only_allocates(schema)) {  // So that reading what nobody wrote gives NaN.
    const c10::Storage& memory = launch.results[0].toTensor().storage();
    std::fill_n(static_cast<uint8_t*>(memory.mutable_data()), memory.nbytes(), 0xFF);
  }

  for (const c10::IValue& result : launch.results) {
    const auto written =
        std::ranges::find_if(launch.arguments, [&](auto& x) { return x.is(result); });
    if (result.isTensorList()) {
      std::vector<Tensor> items = result.toTensorVector();
      for (Tensor& item : items) item = seen_on(kGpu, item);
      stack->emplace_back(items);
    } else if (!result.isTensor() || !result.toTensor().defined()) {
      stack->push_back(result);
    } else if (written == launch.arguments.end()) {
      stack->emplace_back(seen_on(kGpu, result.toTensor()));
    } else {
      const Tensor& own = stack->emplace_back(given[written - launch.arguments.begin()]).toTensor();
      if (own.numel() == 0 && !own.is_cpu()) alias(result.toTensor(), kGpu, own);  // It has grown.
    }
  }
  if (raw != nullptr) raw->emplace_back([launch] { repeat(launch); });
}

class PretendGpu final : public nn::Device {
 public:
  PretendGpu() {
    std::puts("Using a pretend GPU.");  // `./dev check-gpu` looks for this.
    c10::register_privateuse1_backend("pretend");
    at::RegisterPrivateUse1HooksInterface(&hooks_);
    const auto kernel = torch::CppFunction::makeFromBoxedFunction<&run_on_host>;
    for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
      const auto op = c10::Dispatcher::singleton().findOp(name);
      const bool picks_by_device = name.name == "aten::copy_" || name.name == "aten::convolution" ||
                                   name.name == "aten::convolution_backward" ||
                                   name.name.starts_with("aten::_foreach_");
      if (name.name.starts_with("aten::") && op &&
          (picks_by_device || op->hasKernelForDispatchKey(c10::DispatchKey::CPU))) {
        library_.impl(c10::toString(name).c_str(), kernel());
      }
    }
  }

  c10::Device place() const override { return kGpu; }

  void launch(const kernels::cuda::Kernel& kernel) const override {
    run_on_one_lane(kernel);
    ++launches;
    if (raw != nullptr) raw->emplace_back([kernel] { run_on_one_lane(kernel); });
  }

  std::function<void()> capture(const std::function<void()>& work) const override {
    const auto steps = std::make_shared<RawDataset>();
    raw = steps.get();
    const auto stop = [](auto*) { raw = nullptr; };
    const std::unique_ptr<RawDataset, decltype(stop)> until_the_end(raw);
    work();
    return [steps] {
      const at::AutoDispatchBelowADInplaceOrView no_autograd;
      const at::RecordFunctionGuard unseen(false);  // As a real graph is.
      for (const auto& step : *steps) step();
    };
  }

 private:
  Hooks hooks_;
  torch::Library library_{torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, 0};
};

}  // namespace

std::shared_ptr<const nn::Device> pretend_gpu() {
  static const auto* const device = new std::shared_ptr(std::make_shared<PretendGpu>());
  return *device;
}

int64_t pretend_launches() { return launches; }

}  // namespace reverie::testing

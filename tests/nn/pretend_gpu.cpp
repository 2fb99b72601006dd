// It is libtorch's spare device type. Each operator is handed to the CPU, on the same memory.
#include "nn/pretend_gpu.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/AutogradState.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/FakeGuardImpl.h>
#include <torch/library.h>

#include "nn/device.h"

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

std::vector<Launch>* recording = nullptr;
int64_t replays = 0;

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
  TORCH_CHECK(op == "aten::copy_" ? recording == nullptr : x.dim() == 0, op, " got a host tensor");
  return x;
}

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  TORCH_CHECK(recording == nullptr || schema.name() != "aten::_local_scalar_dense",
              "a capture cannot read a value");
  const torch::jit::Stack given = torch::jit::pop(*stack, schema.arguments().size());
  Launch launch{.op = op};
  for (const c10::IValue& value : given) launch.arguments.push_back(to_host(value, schema.name()));
  launch.results = launch.arguments;
  op.callBoxed(launch.results);

  for (const c10::IValue& result : launch.results) {
    const auto written =
        std::ranges::find_if(launch.arguments, [&](auto& x) { return x.is(result); });
    if (!result.isTensor() || !result.toTensor().defined()) {
      stack->push_back(result);
    } else if (written == launch.arguments.end()) {
      stack->emplace_back(seen_on(kGpu, result.toTensor()));
    } else {
      const Tensor& own = stack->emplace_back(given[written - launch.arguments.begin()]).toTensor();
      if (own.numel() == 0 && !own.is_cpu()) alias(result.toTensor(), kGpu, own);  // It has grown.
    }
  }
  if (recording != nullptr) recording->push_back(std::move(launch));
}

void replay(const std::vector<Launch>& launches) {
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  for (const auto& [op, arguments, results] : launches) {
    torch::jit::Stack fresh = arguments;
    op.callBoxed(fresh);
    for (size_t i = 0; i < fresh.size(); ++i) {
      if (!fresh[i].isTensor() || !fresh[i].toTensor().defined()) continue;
      const Tensor& recorded = results[i].toTensor();
      if (!recorded.is_alias_of(fresh[i].toTensor())) recorded.copy_(fresh[i].toTensor());
    }
  }
}

class PretendGpu final : public nn::Device {
 public:
  PretendGpu() {
    c10::register_privateuse1_backend("pretend");
    at::RegisterPrivateUse1HooksInterface(&hooks_);
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    const auto kernel = torch::CppFunction::makeFromBoxedFunction<&run_on_host>;
    for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
      const auto op = c10::Dispatcher::singleton().findOp(name);
      const bool picks_by_device = name.name == "aten::copy_" || name.name == "aten::convolution" ||
                                   name.name == "aten::convolution_backward";
      if (name.name.starts_with("aten::") && op &&
          (picks_by_device || op->hasKernelForDispatchKey(c10::DispatchKey::CPU))) {
        library_.impl(c10::toString(name).c_str(), kernel());
      }
    }
  }

  c10::Device place() const override { return kGpu; }

  std::function<void()> capture(const std::function<void()>& work) const override {
    const auto launches = std::make_shared<std::vector<Launch>>();
    recording = launches.get();
    const auto stop = [](auto*) { recording = nullptr; };
    const std::unique_ptr<std::vector<Launch>, decltype(stop)> until_the_end(recording);
    work();
    ++replays;  // As a real GPU has to.
    return [launches] {
      ++replays;
      replay(*launches);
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

int64_t pretend_replays() { return replays; }

}  // namespace reverie::testing

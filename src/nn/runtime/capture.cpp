#include "nn/runtime/capture.h"

#include <ATen/Parallel.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "nn/runtime/arena.h"
#include "nn/runtime/call.h"

namespace reverie::nn {
namespace {

constexpr size_t kArenaBytes = size_t{1} << 30;

using Values = std::vector<c10::IValue>;

/// Whether an operator only calls others, which are then captured in its place.
bool is_composite(const c10::OperatorHandle& op) {
  return op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd) &&
         !op.hasKernelForDispatchKey(c10::DispatchKey::CPU);
}

enum class Effect : uint8_t { kViews, kAllocates, kComputes, kOverwrites, kUnknown };

Effect effect_of(const Call& call, const std::vector<Tensor>& results) {
  const c10::OperatorHandle& op = call.op;
  if (op.hasTag(at::Tag::data_dependent_output) || op.hasTag(at::Tag::dynamic_output_shape))
    return Effect::kUnknown;
  if (op.hasTag(at::Tag::inplace_view)) return Effect::kViews;

  const std::vector<Tensor> inputs = tensors_in(call.arguments);
  const auto views = std::ranges::count_if(results, [&](const Tensor& result) {
    return std::ranges::any_of(inputs, [&](const Tensor& x) { return x.is_alias_of(result); });
  });
  if (views == std::ssize(results)) {
    if (!op.schema().is_mutable()) return Effect::kViews;
    // Autograd may first copy what is overwritten, out of our sight.
    const bool is_tracked =
        c10::GradMode::is_enabled() && std::ranges::any_of(inputs, &Tensor::requires_grad);
    return is_tracked ? Effect::kUnknown : Effect::kOverwrites;
  }
  if (views > 0 || op.schema().is_mutable()) return Effect::kUnknown;
  return op.schema().name().find("empty") == std::string::npos ? Effect::kComputes
                                                               : Effect::kAllocates;
}

/// Listens to libtorch as a profiler would. Each new tensor moves to an arena of the capture's own,
/// where later ones reuse its place once it is dropped, just as they will in every repeat.
class Capture {
 public:
  void begin(const at::RecordFunction& call) {
    if (depth_ > 0) {
      ++depth_;
    } else if (const std::optional<c10::OperatorName> name = call.operator_name()) {
      const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(
          name->name.c_str(), name->overload_name.c_str());
      if (is_composite(op)) return;
      open_ = Call{.op = op, .arguments = Values(call.inputs().begin(), call.inputs().end())};
      depth_ = 1;
    }
  }

  void end(const at::RecordFunction& call) {
    if (depth_ == 1 && open_) {
      const bool was_whole = std::exchange(is_whole_, false);  // libtorch swallows what we throw.
      is_whole_ = was_whole && take_in(*open_, call.outputs());
      open_.reset();
    }
    depth_ = std::max<int64_t>(depth_ - 1, 0);
  }

  void add(Task step) { steps_.push_back(std::move(step)); }

  bool is_whole() const { return is_whole_; }

  void repeat() const {
    const at::AutoDispatchBelowADInplaceOrView no_history;
    for (const Task& step : steps_) step();
  }

 private:
  /// False if the call cannot be repeated.
  bool take_in(Call call, const Values& outputs) {
    const std::vector<Tensor> results = tensors_in(outputs);
    const Effect effect = effect_of(call, results);
    if (effect == Effect::kAllocates || effect == Effect::kComputes) {
      for (const Tensor& result : results) move_in(result.storage());
      for (const Tensor& result : results) call.results.push_back(stand_in(result).toTensor());
    }
    if (effect == Effect::kComputes || effect == Effect::kOverwrites) {
      for (c10::IValue& argument : call.arguments) argument = stand_in(argument);
      add(call.task());
    }
    return effect != Effect::kUnknown;
  }

  /// Without room, the storage is kept where it is.
  void move_in(const c10::Storage& storage) {
    void* const home = arena_->take(storage.nbytes());
    if (home == nullptr) return kept_.push_back(storage);
    std::memcpy(home, storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(c10::InefficientStdFunctionContext::makeDataPtr(
        home, [arena = arena_](void* block) { arena->give_back(block); }, c10::kCPU));
  }

  /// Without a history, and without a hold on the arena. Other memory is kept alive.
  c10::IValue stand_in(const c10::IValue& value) const {
    if (value.isTensorList()) {
      std::vector<Tensor> items = value.toTensorVector();
      for (Tensor& item : items) item = stand_in(item).toTensor();
      return items;
    }
    if (!value.isTensor() || !value.toTensor().defined()) return value;
    const Tensor& x = value.toTensor();
    if (!arena_->owns(x.storage().data())) return x.tensor_data();
    Tensor alias = x.tensor_data();
    alias.unsafeGetTensorImpl()->set_storage_keep_dtype(
        c10::Storage(c10::Storage::use_byte_size_t(), x.storage().nbytes(),
                     c10::DataPtr(x.storage().mutable_data(), c10::kCPU)));
    return alias;
  }

  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>(kArenaBytes);
  std::vector<c10::Storage> kept_;
  std::vector<Task> steps_;
  std::optional<Call> open_;
  int64_t depth_ = 0;  // Of calls, from the open one down.
  bool is_whole_ = true;
};

thread_local Capture* active_capture = nullptr;

/// While this lives, the calling thread's operations go to the capture.
class Listener {
 public:
  explicit Listener(Capture& capture)
      : handle_(at::addThreadLocalCallback(at::RecordFunctionCallback(&begin, &end)
                                               .scopes({at::RecordScope::FUNCTION})
                                               .needsInputs(true)
                                               .needsOutputs(true))) {
    active_capture = &capture;
  }
  ~Listener() {
    at::removeCallback(handle_);
    active_capture = nullptr;
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

 private:
  static std::unique_ptr<at::ObserverContext> begin(const at::RecordFunction& call) {
    if (active_capture != nullptr) active_capture->begin(call);
    return nullptr;
  }
  static void end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (active_capture != nullptr) active_capture->end(call);
  }

  at::RecordFunctionGuard enabled_;  // Even if the program has turned profiling off.
  at::CallbackHandle handle_;
};

}  // namespace

std::function<void()> capture_on_cpu(const std::function<void()>& work) {
  const auto capture = std::make_shared<Capture>();
  const Listener listener(*capture);
  work();
  if (!capture->is_whole()) return {};
  return [capture] { capture->repeat(); };
}

bool is_capturing() { return active_capture != nullptr; }

void add_to_capture(std::vector<Task> side_by_side) {
  if (side_by_side.size() == 1) return active_capture->add(std::move(side_by_side[0]));
  active_capture->add([tasks = std::move(side_by_side)] {
    at::parallel_for(0, std::ssize(tasks), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) tasks[i]();
    });
  });
}

}  // namespace reverie::nn

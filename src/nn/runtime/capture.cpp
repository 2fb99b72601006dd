#include "nn/runtime/capture.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/machine.h"
#include "base/stopwatch.h"
#include "nn/runtime/arena.h"
#include "nn/runtime/call.h"
#include "nn/runtime/compute.h"
#include "nn/runtime/threads.h"

namespace reverie::nn {
namespace {

// A task that reuses memory has to wait for the memory's previous users. These constants limit the
// extra memory that is spent to avoid such waits.
constexpr size_t kRestingBytes = 1'000'000;
constexpr size_t kMostBytesForABranch = 80'000'000;

thread_local RepeatTimes latest_times;

using Values = std::vector<c10::IValue>;

/// Returns whether an operator only calls other operators, which are then captured instead.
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
    // Autograd may first copy the overwritten values, and the capture would not see that copy.
    const bool is_tracked =
        c10::GradMode::is_enabled() && std::ranges::any_of(inputs, &Tensor::requires_grad);
    return is_tracked ? Effect::kUnknown : Effect::kOverwrites;
  }
  if (views > 0 || op.schema().is_mutable()) return Effect::kUnknown;
  return op.schema().name().find("empty") == std::string::npos ? Effect::kComputes
                                                               : Effect::kAllocates;
}

/// Records libtorch's operators through its profiler hooks. Each new tensor is moved to the
/// capture's own arena. After a tensor is freed, later tensors reuse its memory, exactly as they
/// will in every repeat.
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
      const bool was_whole = std::exchange(is_whole_, false);  // libtorch swallows exceptions.
      is_whole_ = was_whole && take_in(*open_, call.outputs());
      open_.reset();
    }
    depth_ = std::max<int64_t>(depth_ - 1, 0);
  }

  void add(std::vector<Task> side_by_side) { graph_.add(std::move(side_by_side)); }

  void start_branch() {
    if (kernel_threads() > 1) arena_->abandon_gaps(kMostBytesForABranch);
  }

  bool is_whole() const { return is_whole_; }

  void repeat() {
    const Stopwatch clock;
    const SerialOperators serial;
    graph_.run([](int64_t most, const std::function<void()>& work) {
      on_kernel_threads(most, [&] {
        work_alone();
        const at::AutoDispatchBelowADInplaceOrView no_history;
        const bool used_arena = use_arena(true);
        work();
        use_arena(used_arena);
      });
    });
    latest_times = {.tasks = graph_.times(), .seconds = clock.seconds()};
  }

 private:
  /// Adds a finished call to the graph. Returns false if the call cannot be repeated.
  bool take_in(Call call, const Values& outputs) {
    const std::vector<Tensor> results = tensors_in(outputs);
    const Effect effect = effect_of(call, results);
    if (effect == Effect::kAllocates || effect == Effect::kComputes) {
      for (const Tensor& result : results) {
        if (!move_in(result.storage(), /*has_values=*/effect == Effect::kComputes)) return false;
      }
      for (const Tensor& result : results) call.results.push_back(stand_in(result).toTensor());
    }
    if (effect == Effect::kComputes || effect == Effect::kOverwrites) {
      for (c10::IValue& argument : call.arguments) argument = stand_in(argument);
      add(call.tasks());
    }
    return effect != Effect::kUnknown;
  }

  /// Moves a tensor's storage into the arena. Returns false if there is no room.
  bool move_in(const c10::Storage& storage, bool has_values) {
    void* const home = arena_->take(storage.nbytes());
    if (home == nullptr) return false;
    if (has_values) std::memcpy(home, storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(c10::InefficientStdFunctionContext::makeDataPtr(
        home, [arena = arena_](void* block) { arena->give_back(block); }, c10::kCPU));
    return true;
  }

  /// Returns an alias of the tensor with no autograd history. An alias into the arena does not own
  /// its memory, so that later tensors can reuse the memory. Any other alias keeps its memory
  /// alive.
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

  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>(static_cast<size_t>(memory_bytes()),
                                                          kernel_threads() > 1 ? kRestingBytes : 0);
  TaskGraph graph_;
  std::optional<Call> open_;
  int64_t depth_ = 0;  // The nesting depth of calls, counted from `open_`.
  bool is_whole_ = true;
};

thread_local Capture* active_capture = nullptr;

/// While this object exists, the capture records the calling thread's operations.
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
  const SerialOperators serial;  // As in a repeat: a sum's rounding depends on the thread count.
  const Listener listener(*capture);
  work();
  if (!capture->is_whole()) return {};
  return [capture] { capture->repeat(); };
}

bool is_capturing() { return active_capture != nullptr; }

void add_to_capture(std::vector<Task> side_by_side) {
  active_capture->add(std::move(side_by_side));
}

void start_branch() {
  if (is_capturing()) active_capture->start_branch();
}

RepeatTimes latest_repeat() { return latest_times; }

}  // namespace reverie::nn

#include "nn/capture.h"

#include <ATen/Parallel.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "nn/arena.h"
#include "nn/tensor.h"

namespace reverie::nn {
namespace {

constexpr size_t kArenaBytes = size_t{1} << 30;

using Values = std::vector<c10::IValue>;

std::vector<Tensor> tensors_in(const Values& values) {
  std::vector<Tensor> tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor()) tensors.push_back(value.toTensor());
    if (value.isTensorList()) std::ranges::copy(value.toTensorVector(), back_inserter(tensors));
  }
  std::erase_if(tensors, [](const Tensor& x) { return !x.defined() || x.numel() == 0; });
  return tensors;
}

/// Whether an operator only calls others, which are then captured in its place.
bool is_composite(const c10::OperatorHandle& op) {
  return op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd) &&
         !op.hasKernelForDispatchKey(c10::DispatchKey::CPU);
}

/// The same operator, in the form that writes to a tensor given after the other arguments.
std::optional<c10::OperatorHandle> writing_form(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  for (const std::string& overload : {schema.overload_name() + "_out", std::string("out")}) {
    const auto form = c10::Dispatcher::singleton().findSchema({schema.name(), overload});
    if (!form || form->hasTag(at::Tag::generated)) continue;
    const std::span arguments(form->schema().arguments());
    if (std::ranges::equal(arguments.first(arguments.size() - 1), schema.arguments())) return form;
  }
  return std::nullopt;
}

/// A call of one of libtorch's operators, and where its results are to be copied, if anywhere.
struct Call {
  c10::OperatorHandle op;
  Values arguments;
  std::vector<void*> homes;

  void operator()() const {
    Values stack = arguments;
    op.callBoxed(stack);
    if (homes.empty()) return;
    for (size_t i = 0; const Tensor& result : tensors_in(stack))
      std::memcpy(homes[i++], result.storage().data(), result.storage().nbytes());
  }
};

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
      try {
        add(*std::exchange(open_, {}), call.outputs());
      } catch (const std::exception&) {  // libtorch would swallow it.
        error_ = std::current_exception();
      }
    }
    depth_ = std::max<int64_t>(depth_ - 1, 0);
  }

  void add(Task step) { steps_.push_back(std::move(step)); }

  void check() const {
    if (error_) std::rethrow_exception(error_);
  }

  void repeat() const {
    const at::AutoDispatchBelowADInplaceOrView no_history;
    for (const Task& step : steps_) step();
  }

 private:
  void add(Call call, const Values& outputs) {
    const c10::FunctionSchema& schema = call.op.schema();
    TORCH_CHECK(!call.op.hasTag(at::Tag::data_dependent_output) &&
                    !call.op.hasTag(at::Tag::dynamic_output_shape),
                "cannot capture ", schema.name(), ", which reads values back");
    const std::vector<Tensor> inputs = tensors_in(call.arguments);
    const std::vector<Tensor> results = tensors_in(outputs);
    const bool is_view = std::ranges::all_of(results, [&](const Tensor& result) {
      return std::ranges::any_of(inputs, [&](const Tensor& x) { return x.is_alias_of(result); });
    });
    if (schema.is_mutable() ? call.op.hasTag(at::Tag::inplace_view) : is_view) return;
    if (!schema.is_mutable()) {
      for (const Tensor& result : results) call.homes.push_back(move_in(result.storage()));
      if (schema.name().find("empty") != std::string::npos) return;
      if (const auto form = writing_form(call.op); form && results.size() == 1) {
        call = {.op = *form, .arguments = std::move(call.arguments)};
        call.arguments.emplace_back(results[0]);
      }
    }
    for (c10::IValue& argument : call.arguments) argument = stand_in(argument);
    add(std::move(call));
  }

  /// Returns the new address. Without room, the storage is kept where it is.
  void* move_in(const c10::Storage& storage) {
    void* const home = arena_->take(storage.nbytes());
    if (home == nullptr) return kept_.emplace_back(storage).mutable_data();
    std::memcpy(home, storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(c10::InefficientStdFunctionContext::makeDataPtr(
        home, [arena = arena_](void* block) { arena->give_back(block); }, c10::kCPU));
    return home;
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
    return at::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.scalar_type());
  }

  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>(kArenaBytes);
  std::vector<c10::Storage> kept_;
  std::vector<Task> steps_;
  std::optional<Call> open_;
  int64_t depth_ = 0;  // Of calls, from the open one down.
  std::exception_ptr error_;
};

thread_local Capture* current = nullptr;

/// While this lives, the calling thread's operations go to the capture.
class Listener {
 public:
  explicit Listener(Capture& capture)
      : handle_(at::addThreadLocalCallback(at::RecordFunctionCallback(&begin, &end)
                                               .scopes({at::RecordScope::FUNCTION})
                                               .needsInputs(true)
                                               .needsOutputs(true))) {
    current = &capture;
  }
  ~Listener() {
    at::removeCallback(handle_);
    current = nullptr;
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

 private:
  static std::unique_ptr<at::ObserverContext> begin(const at::RecordFunction& call) {
    if (current != nullptr) current->begin(call);
    return nullptr;
  }
  static void end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (current != nullptr) current->end(call);
  }

  at::RecordFunctionGuard enabled_;  // Even if the program has turned profiling off.
  at::CallbackHandle handle_;
};

}  // namespace

std::function<void()> capture_on_cpu(const std::function<void()>& work) {
  const auto capture = std::make_shared<Capture>();
  const Listener listener(*capture);
  work();
  capture->check();
  return [capture] { capture->repeat(); };
}

bool is_capturing() { return current != nullptr; }

void add_to_capture(std::vector<Task> side_by_side) {
  if (side_by_side.size() == 1) return current->add(std::move(side_by_side[0]));
  current->add([tasks = std::move(side_by_side)] {
    at::parallel_for(0, std::ssize(tasks), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) tasks[i]();
    });
  });
}

}  // namespace reverie::nn

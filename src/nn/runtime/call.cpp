#include "nn/runtime/call.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "nn/runtime/loops.h"
#include "nn/runtime/shares.h"

namespace reverie::nn {
namespace {

bool is_any_of(const Call& call, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, call.op.schema().name()) != names.end();
}

/// Returns the operator's `out=` overload, which writes to tensors passed after the other
/// arguments.
std::optional<c10::OperatorHandle> writing_form(const Call& call) {
  const c10::FunctionSchema& schema = call.op.schema();
  const std::string own = schema.overload_name() + "_out";
  for (const char* const overload : {own.c_str(), "out", "grad_input", "IntList_out"}) {
    const auto form = c10::Dispatcher::singleton().findSchema({schema.name(), overload});
    if (!form || form->hasTag(at::Tag::generated)) continue;
    const std::span arguments(form->schema().arguments());
    if (arguments.size() == schema.arguments().size() + call.results.size() &&
        std::ranges::equal(arguments.first(schema.arguments().size()), schema.arguments()))
      return form;
  }
  return std::nullopt;
}

/// Returns a task that repeats the call through libtorch, then copies any new results to their
/// captured addresses.
Task as_it_is(const Call& call) {
  Task made{.work = [call] {
    std::vector<c10::IValue> stack = call.arguments;
    call.op.callBoxed(stack);
    if (call.results.empty()) return;
    for (size_t i = 0; const Tensor& result : tensors_in(stack)) {
      const c10::Storage& home = call.results[i++].storage();
      std::memcpy(home.mutable_data(), result.storage().data(), home.nbytes());
    }
  }};
  for (size_t i = 0; const c10::Argument& argument : call.op.schema().arguments()) {
    const bool is_written = argument.alias_info() != nullptr && argument.alias_info()->isWrite();
    for (const Tensor& x : tensors_in({call.arguments[i++]}))
      made.extents.push_back(extent_of(x, is_written));
  }
  for (const Tensor& result : call.results) {
    const auto* const begin = static_cast<const std::byte*>(result.storage().data());
    made.extents.push_back({begin, begin + result.storage().nbytes(), /*is_written=*/true});
  }
  return made;
}

/// Selects one task's rows from `out`, or from a tensor that is broadcast to `out`.
using Cut = std::function<Tensor(const Tensor&)>;

/// Splits the rows of `out` among tasks, at multiples of libtorch's widest pair of SIMD vectors.
/// libtorch rounds the values after the last whole pair differently, so the split must not change
/// which values those are.
std::vector<Cut> cuts_of(const Tensor& out) {
  constexpr int64_t kPair = 64;
  if (out.dim() == 0 || out.size(0) * out.stride(0) != out.numel()) return {std::identity()};
  const int64_t unit = kPair / std::gcd(kPair, out.stride(0));
  const ParallelRows shares((out.size(0) + unit - 1) / unit, unit * out.stride(0) / 2);
  std::vector<Cut> cuts;
  cuts.reserve(shares.size());
  for (int64_t i = 0; i < shares.size(); ++i) {
    cuts.emplace_back([out, unit, some = shares[i]](const Tensor& x) {
      const bool has_rows = x.dim() == out.dim() && x.size(0) == out.size(0);
      return has_rows ? x.slice(0, some.begin * unit, some.end * unit) : x;
    });
  }
  return cuts;
}

void add_copy(const Tensor& to, const Tensor& from, std::vector<Task>& tasks) {
  static const auto copy = c10::Dispatcher::singleton().findSchemaOrThrow("aten::copy_", "");
  for (const Cut& cut : cuts_of(to)) {
    const std::optional<Task> loop = copying_loop(cut(to), cut(from));
    tasks.push_back(loop ? *loop
                         : as_it_is({.op = copy, .arguments = {cut(to), cut(from), false}}));
  }
}

/// Returns copy tasks if the call only moves values, and no tasks otherwise.
std::vector<Task> as_copies(const Call& call, const Tensor& out) {
  std::vector<Task> tasks;
  if (is_any_of(call, {"aten::zero_", "aten::zeros", "aten::zeros_like", "aten::ones_like",
                       "aten::full", "aten::scalar_tensor"})) {
    add_copy(out, out.as_strided({}, {}).clone(), tasks);
  } else if (is_any_of(call, {"aten::clone", "aten::_to_copy", "aten::copy_"})) {
    add_copy(out, tensors_in(call.arguments).back(), tasks);
  } else if (is_any_of(call, {"aten::cat", "aten::stack"})) {
    const int64_t axis = call.arguments[1].toInt();
    for (int64_t at = 0; Tensor part : tensors_in(call.arguments)) {
      if (part.dim() < out.dim()) part = part.unsqueeze(axis);
      add_copy(out.narrow(axis, at, part.size(axis)), part, tasks);
      at += part.size(axis);
    }
  }
  return tasks;
}

std::optional<Task> as_loop(const Call& call, const Tensor& out) {
  const auto operand = [&](size_t i) {
    const c10::IValue& value = call.arguments[i];
    return value.isScalar() ? at::full({}, value.toScalar().toFloat(), at::kFloat)
                            : value.toTensor();
  };
  const c10::FunctionSchema& schema = call.op.schema();
  if (schema.name() == "aten::where") return choosing_loop(out, operand(0), operand(1), operand(2));
  if (schema.name() == "aten::masked_fill")
    return choosing_loop(out, operand(1), operand(2), operand(0));
  const bool has_factor = call.arguments.size() > 2 &&
                          !(call.arguments[2].isScalar() && call.arguments[2].toScalar().equal(1));
  std::string_view name = schema.name();
  if (name.ends_with('_')) name.remove_suffix(1);  // In place.
  return has_factor ? std::nullopt : arithmetic_loop(name, out, operand);
}

/// Returns the call with its results passed as `out=` arguments, if libtorch has such an overload.
Call without_results(Call call) {
  if (call.results.empty()) return call;
  if (const auto form = writing_form(call)) {
    call.op = *form;
    for (const Tensor& result : std::exchange(call.results, {}))
      call.arguments.emplace_back(result);
  }
  return call;
}

}  // namespace

std::vector<Task> Call::tasks() const {
  const std::vector<Tensor> changed = results.empty() ? tensors_in(arguments) : results;
  if (changed.empty()) return {};
  if (std::ranges::any_of(op.schema().arguments(), &c10::Argument::is_out))
    return {as_it_is(*this)};
  const Tensor& out = changed[0];
  std::vector<Task> tasks = as_copies(*this, out);
  if (!tasks.empty()) return tasks;

  const bool goes_by_rows = (op.hasTag(at::Tag::pointwise) ||
                             is_any_of(*this, {"aten::max_pool2d_with_indices",
                                               "aten::max_pool2d_with_indices_backward"}));
  const bool can_be_cut =
      goes_by_rows && (without_results(*this).results.empty() || as_loop(*this, out));
  for (const Cut& cut : can_be_cut ? cuts_of(out) : std::vector<Cut>{std::identity()}) {
    Call share = *this;
    for (c10::IValue& argument : share.arguments) {
      if (argument.isTensor() && argument.toTensor().defined()) argument = cut(argument.toTensor());
    }
    for (Tensor& result : share.results) result = cut(result);
    const std::optional<Task> loop = as_loop(share, cut(out));
    tasks.push_back(loop ? *loop : as_it_is(without_results(share)));
  }
  return tasks;
}

std::vector<Tensor> tensors_in(const std::vector<c10::IValue>& values) {
  std::vector<Tensor> tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor()) tensors.push_back(value.toTensor());
    if (value.isTensorList()) std::ranges::copy(value.toTensorVector(), back_inserter(tensors));
  }
  std::erase_if(tensors, [](const Tensor& x) { return !x.defined() || x.numel() == 0; });
  return tensors;
}

}  // namespace reverie::nn

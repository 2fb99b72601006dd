#include "nn/runtime/call.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace reverie::nn {
namespace {

constexpr int64_t kMostInALoop = 32768;  // libtorch shares more among its threads.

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

/// For floats that lie side by side, or a number as the second operand. Empty for anything else.
Task as_loop(const Call& call, auto operation) {
  const std::vector<Tensor> operands = tensors_in(call.arguments);
  if (operands.empty()) return {};
  const Tensor out = call.results.empty() ? operands[0] : call.results[0];
  const auto fits = [&](const Tensor& x) {
    return x.scalar_type() == at::kFloat && x.is_contiguous() && x.sizes() == out.sizes();
  };
  const bool has_factor = call.arguments.size() > 2 &&
                          !(call.arguments[2].isScalar() && call.arguments[2].toScalar().equal(1));
  if (has_factor || out.numel() > kMostInALoop || !fits(out) ||
      !std::ranges::all_of(operands, fits))
    return {};

  const auto loop = [&](auto second) -> Task {
    // The call keeps the memory alive.
    return [operation, second, call, count = out.numel(),
            first = operands[0].const_data_ptr<float>(), to = out.data_ptr<float>()] {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) to[i] = operation(first[i], second(i));
    };
  };
  if (call.arguments[1].isScalar())
    return loop([number = call.arguments[1].toScalar().toFloat()](int64_t) { return number; });
  return loop([values = operands[1].const_data_ptr<float>()](int64_t i) { return values[i]; });
}

/// On few values, libtorch takes longer to set these up than to compute them.
Task as_arithmetic(const Call& call) {
  const c10::FunctionSchema& schema = call.op.schema();
  if (schema.overload_name() != "Tensor" && schema.overload_name() != "Scalar") return {};
  const auto is = [&](const std::string& name) {
    return schema.name() == name || schema.name() == name + "_";
  };
  if (is("aten::add")) return as_loop(call, std::plus());
  if (is("aten::sub")) return as_loop(call, std::minus());
  if (is("aten::mul")) return as_loop(call, std::multiplies());
  if (is("aten::div")) return as_loop(call, std::divides());
  return {};
}

}  // namespace

Task Call::task() const {
  if (Task loop = as_arithmetic(*this)) return loop;
  Call call = *this;
  if (const auto form = writing_form(op); form && results.size() == 1) {
    call = {.op = *form, .arguments = arguments};
    call.arguments.emplace_back(results[0]);
  }
  return [call = std::move(call)] {
    std::vector<c10::IValue> stack = call.arguments;
    call.op.callBoxed(stack);
    if (call.results.empty()) return;
    for (size_t i = 0; const Tensor& result : tensors_in(stack)) {
      const c10::Storage& home = call.results[i++].storage();
      std::memcpy(home.mutable_data(), result.storage().data(), home.nbytes());
    }
  };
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

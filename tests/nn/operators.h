#pragma once

#include <ATen/record_function.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace reverie::testing {

/// Every operator that `work` runs, nested ones and the backward pass included, with its shapes.
std::vector<std::string> operators_of(const auto& work) {
  static std::vector<std::string> calls;
  const auto note = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    std::string& line = calls.emplace_back(call.name());
    for (const c10::IValue& input : call.inputs()) {
      if (input.isTensor() && input.toTensor().defined()) {
        line += c10::str(" ", input.toTensor().sizes());
      }
    }
    return nullptr;
  };
  const auto handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(note).needsInputs(true));
  work();
  at::removeCallback(handle);
  return std::exchange(calls, {});
}

/// How many of the calls have `part` in their names.
inline int64_t count_of(const std::vector<std::string>& calls, const std::string& part) {
  return std::ranges::count_if(
      calls, [&](const std::string& call) { return call.find(part) != std::string::npos; });
}

}  // namespace reverie::testing

#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "nn/runtime/task_graph.h"
#include "nn/tensor.h"

namespace reverie::nn {

/// A captured call of a libtorch operator.
struct Call {
  c10::OperatorHandle op;
  std::vector<c10::IValue> arguments;
  std::vector<Tensor> results;  // The new tensors, which are not among the arguments.

  /// Returns tasks that together repeat the call, in the cheapest way that gives the same bits.
  std::vector<Task> tasks() const;
};

/// Returns the defined, non-empty tensors among `values`.
std::vector<Tensor> tensors_in(const std::vector<c10::IValue>& values);

}  // namespace reverie::nn

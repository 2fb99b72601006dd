#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "nn/runtime/task_graph.h"
#include "nn/tensor.h"

namespace reverie::nn {

/// A call of one of libtorch's operators, as a capture holds it.
struct Call {
  c10::OperatorHandle op;
  std::vector<c10::IValue> arguments;
  std::vector<Tensor> results;  // Those that are new, and not among the arguments.

  /// Between them, these make the call again, in the cheapest way that gives the same bits.
  std::vector<Task> tasks() const;
};

/// Those that hold any values.
std::vector<Tensor> tensors_in(const std::vector<c10::IValue>& values);

}  // namespace reverie::nn

#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "nn/runtime/capture.h"
#include "nn/tensor.h"

namespace reverie::nn {

/// A call of one of libtorch's operators, as a capture holds it.
struct Call {
  c10::OperatorHandle op;
  std::vector<c10::IValue> arguments;
  std::vector<Tensor> results;  // Those that are new, and not among the arguments.

  /// Makes the call again, in the cheapest way that fills the same results with the same bits.
  Task task() const;
};

/// Those that hold any values.
std::vector<Tensor> tensors_in(const std::vector<c10::IValue>& values);

}  // namespace reverie::nn

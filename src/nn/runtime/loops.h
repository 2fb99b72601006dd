#pragma once

#include <optional>

#include "nn/runtime/task_graph.h"
#include "nn/tensor.h"

/// Plain loops that replace libtorch's simplest operators, with bitwise identical results. On small
/// tensors, libtorch takes longer to set such an operator up than to compute it.
namespace reverie::nn {

/// Each function returns no task if it has no loop for the given types and layouts. Inputs are
/// broadcast to `out`.
std::optional<Task> copying_loop(const Tensor& out, const Tensor& from);
/// `name` is an operator's name, such as "aten::add". `operand` is called only if the operator is
/// supported.
std::optional<Task> arithmetic_loop(std::string_view name, const Tensor& out,
                                    const std::function<Tensor(size_t)>& operand);
std::optional<Task> choosing_loop(const Tensor& out, const Tensor& condition, const Tensor& yes,
                                  const Tensor& no);

}  // namespace reverie::nn

#pragma once

#include <optional>

#include "nn/runtime/task_graph.h"
#include "nn/tensor.h"

/// Plain loops in place of libtorch's simplest operators. On few values, it takes longer to set
/// those up than to compute them. The results have the same bits.
namespace reverie::nn {

/// Each gives nothing for types and layouts that it has no loop for. Inputs are broadcast to `out`.
std::optional<Task> copying_loop(const Tensor& out, const Tensor& from);
/// `name` is the operator's, such as "aten::add". Only such an operator is asked for its operands.
std::optional<Task> arithmetic_loop(std::string_view name, const Tensor& out,
                                    const std::function<Tensor(size_t)>& operand);
std::optional<Task> choosing_loop(const Tensor& out, const Tensor& condition, const Tensor& yes,
                                  const Tensor& no);

}  // namespace reverie::nn

#pragma once

// Only the parts of ATen that are used: including all of ATen takes four times as long to compile.
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <map>
#include <string>

#include "base/array.h"

namespace reverie::nn {

using Tensor = at::Tensor;
using NamedTensors = std::map<std::string, Tensor>;

/// Concatenates along the last axis. A single part is returned without a copy, and no parts give an
/// undefined tensor.
inline Tensor join(at::TensorList parts) {
  if (parts.empty()) return {};
  return parts.size() == 1 ? parts[0] : at::cat(parts, -1);
}

/// Concatenates one or more parts along the first axis. A single part is returned without a copy.
inline Tensor join_rows(at::TensorList parts) {
  return parts.size() == 1 ? parts[0] : at::cat(parts);
}

/// Returns the options for a new float32 tensor on the current device.
at::TensorOptions floats();

/// These functions copy arrays to the current device, and tensors back to the host.
Tensor to_tensor(const Array& array);
NamedTensors to_tensors(const Arrays& arrays);
Array to_array(const Tensor& tensor);
Arrays to_arrays(const NamedTensors& tensors);

/// Overwrites each tensor with the array of its name. Throws InputError, before changing any,
/// unless the two sets have the same names, types and shapes.
void assign(const NamedTensors& tensors, const Arrays& arrays);

}  // namespace reverie::nn

#pragma once

// The part of ATen that we use. All of it takes four times as long to compile.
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

/// Concatenates along the last axis. One part is not copied, and none give an undefined tensor.
inline Tensor join(at::TensorList parts) {
  if (parts.empty()) return {};
  return parts.size() == 1 ? parts[0] : at::cat(parts, -1);
}

/// The same along the first axis, for at least one part.
inline Tensor join_rows(at::TensorList parts) {
  return parts.size() == 1 ? parts[0] : at::cat(parts);
}

/// For new tensors on the current device.
at::TensorOptions floats();

/// These copy, to the current device and back.
Tensor to_tensor(const Array& array);
NamedTensors to_tensors(const Arrays& arrays);
Array to_array(const Tensor& tensor);
Arrays to_arrays(const NamedTensors& tensors);

/// Overwrites each tensor with the array of its name. Throws InputError, before changing any,
/// unless the two sets have the same names, types and shapes.
void assign(const NamedTensors& tensors, const Arrays& arrays);

}  // namespace reverie::nn

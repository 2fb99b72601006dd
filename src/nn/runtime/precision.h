#pragma once

#include <string_view>

#include "nn/tensor.h"

/// Matmuls and convolutions may read and write 16-bit tensors. The CUDA kernels between them use
/// those tensors directly. All other operations widen them to float32 first.
namespace reverie::nn {

using Precision = at::ScalarType;

Precision precision_named(std::string_view name);

/// Sets the calling thread's precision while this object exists. Outside any scope, the precision
/// is float32.
class PrecisionScope {
 public:
  explicit PrecisionScope(Precision precision);
  ~PrecisionScope();
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;

 private:
  Precision outer_;
};

Precision current_precision();
/// Converts `x` to the current precision.
Tensor narrowed(const Tensor& x);
/// Converts `x` to float32 if it has 16 bits.
Tensor widened(const Tensor& x);

}  // namespace reverie::nn

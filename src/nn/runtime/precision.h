#pragma once

#include <string_view>

#include "nn/tensor.h"

/// Products and convolutions may take their arguments in 16 bits, and give their results so. The
/// CUDA kernels between them read and write those as they are. All else widens them to float32.
namespace reverie::nn {

using Precision = at::ScalarType;

Precision precision_named(std::string_view name);

/// Sets the calling thread's precision while it lives. Outside any, that is float32.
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
/// To the current precision, and from 16 bits to float32.
Tensor narrowed(const Tensor& x);
Tensor widened(const Tensor& x);

}  // namespace reverie::nn

#include "nn/precision.h"

#include <utility>

namespace reverie::nn {
namespace {

thread_local Precision current = at::kFloat;

}  // namespace

Precision precision_named(std::string_view name) {
  if (name == "float16") return at::kHalf;
  return name == "bfloat16" ? at::kBFloat16 : at::kFloat;
}

PrecisionScope::PrecisionScope(Precision precision) : outer_(std::exchange(current, precision)) {}

PrecisionScope::~PrecisionScope() { current = outer_; }

bool is_mixed_precision() { return current != at::kFloat; }

Tensor narrowed(const Tensor& x) { return is_mixed_precision() ? x.to(current) : x; }

Tensor widened(const Tensor& x) { return is_mixed_precision() ? x.to(at::kFloat) : x; }

}  // namespace reverie::nn

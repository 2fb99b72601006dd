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

Precision current_precision() { return current; }

Tensor narrowed(const Tensor& x) { return current == at::kFloat ? x : x.to(current); }

Tensor widened(const Tensor& x) { return current == at::kFloat ? x : x.to(at::kFloat); }

}  // namespace reverie::nn

#include "nn/runtime/precision.h"

#include <utility>

namespace reverie::nn {
namespace {

thread_local Precision active_precision = at::kFloat;

}  // namespace

Precision precision_named(std::string_view name) {
  if (name == "float16") return at::kHalf;
  return name == "bfloat16" ? at::kBFloat16 : at::kFloat;
}

PrecisionScope::PrecisionScope(Precision precision)
    : outer_(std::exchange(active_precision, precision)) {}

PrecisionScope::~PrecisionScope() { active_precision = outer_; }

Precision current_precision() { return active_precision; }

Tensor narrowed(const Tensor& x) {
  return active_precision == at::kFloat ? x : x.to(active_precision);
}

Tensor widened(const Tensor& x) { return x.element_size() == 2 ? x.to(at::kFloat) : x; }

}  // namespace reverie::nn

#include "nn/ops/gpu_math.h"

#include <ATen/Context.h>

#include <mutex>

namespace reverie::nn {
namespace {

using at::CuBLASReductionOption;
using at::Float32Op;
using at::Float32Precision;

struct Settings {
  Float32Precision products;
  Float32Precision convolutions;
  CuBLASReductionOption bfloat16_sums = CuBLASReductionOption::DisallowReducedPrecisionAllowSplitK;
  CuBLASReductionOption float16_sums = bfloat16_sums;
  bool accumulates_in_float16 = false;
  bool is_deterministic = true;
  bool tries_algorithms = false;

  bool operator==(const Settings&) const = default;
};

Settings current_settings() {
  const at::Context& context = at::globalContext();
  return {.products = context.float32Precision(at::Float32Backend::CUDA, Float32Op::MATMUL),
          .convolutions = context.float32Precision(at::Float32Backend::CUDA, Float32Op::CONV),
          .bfloat16_sums = context.allowBF16ReductionCuBLAS(),
          .float16_sums = context.allowFP16ReductionCuBLAS(),
          .accumulates_in_float16 = context.allowFP16AccumulationCuBLAS(),
          .is_deterministic = context.deterministicCuDNN(),
          .tries_algorithms = context.benchmarkCuDNN()};
}

void apply(const Settings& settings) {
  if (settings == current_settings()) return;  // Another thread may be reading them.
  using enum CuBLASReductionOption;
  at::Context& context = at::globalContext();
  context.setFloat32Precision(at::Float32Backend::CUDA, Float32Op::MATMUL, settings.products);
  context.setFloat32Precision(at::Float32Backend::CUDA, Float32Op::CONV, settings.convolutions);
  context.setAllowBF16ReductionCuBLAS(
      settings.bfloat16_sums == AllowReducedPrecisionWithSplitK,
      settings.bfloat16_sums != DisallowReducedPrecisionDisallowSplitK);
  context.setAllowFP16ReductionCuBLAS(
      settings.float16_sums == AllowReducedPrecisionWithSplitK,
      settings.float16_sums != DisallowReducedPrecisionDisallowSplitK);
  context.setAllowFP16AccumulationCuBLAS(settings.accumulates_in_float16);
  context.setDeterministicCuDNN(settings.is_deterministic);
  context.setBenchmarkCuDNN(settings.tries_algorithms);
}

std::mutex mutex;
int scopes = 0;
Settings found;

}  // namespace

GpuMathScope::GpuMathScope(bool tf32) {
  const std::scoped_lock lock(mutex);
  if (scopes++ == 0) found = current_settings();
  const Float32Precision precision = tf32 ? Float32Precision::TF32 : Float32Precision::IEEE;
  apply({.products = precision, .convolutions = precision});
}

GpuMathScope::~GpuMathScope() {
  const std::scoped_lock lock(mutex);
  if (--scopes == 0) apply(found);
}

}  // namespace reverie::nn

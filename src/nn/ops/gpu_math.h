#pragma once

namespace reverie::nn {

/// Configures cuBLAS and cuDNN for deterministic results, float32 accumulation, and TF32 only on
/// request. These settings apply to the whole process. The last scope to end, on any thread,
/// restores the settings that the first scope found.
class GpuMathScope {
 public:
  explicit GpuMathScope(bool tf32);
  ~GpuMathScope();
  GpuMathScope(const GpuMathScope&) = delete;
  GpuMathScope& operator=(const GpuMathScope&) = delete;
};

}  // namespace reverie::nn

#pragma once

namespace reverie::nn {

/// While any of these lives, cuBLAS and cuDNN compute as we need them to: the same bits every time,
/// sums in float32, and TF32 only on request. Those are settings of the whole process, so the last
/// scope to end, on whichever thread, puts back what the first one found.
class GpuMathScope {
 public:
  explicit GpuMathScope(bool tf32);
  ~GpuMathScope();
  GpuMathScope(const GpuMathScope&) = delete;
  GpuMathScope& operator=(const GpuMathScope&) = delete;
};

}  // namespace reverie::nn

#pragma once

#include "nn/module.h"

namespace reverie::nn {

/// The parameters of a layer norm or an RMS norm over the last axis. An RMS norm does not shift its
/// output. Its `shift` is the previous layer's bias, and is added to the input.
struct Norm {
  Norm(int64_t width, const Initializer& init)
      : gain{init.constant({width}, 1)},
        shift{init.constant({width}, 0)},
        is_rms(init.has_rms_layers()) {}

  int64_t width() const { return gain.value.numel(); }
  float epsilon() const { return is_rms ? 1e-4F : 1e-3F; }
  /// Applies the norm with libtorch's operators. This is the reference implementation.
  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("gain", gain);
    part(is_rms ? "bias" : "shift", shift);
  }

  Weight gain;
  Weight shift;
  bool is_rms;
};

/// Returns silu(norm(x)).
Tensor norm_silu(const Tensor& x, const Norm& norm);

}  // namespace reverie::nn

#pragma once

#include "nn/norm.h"

/// 4×4 convolutions of stride 2. Images are [N, height, width, channels], the layout that suits
/// both the convolutions and the norm.
namespace reverie::nn {

/// Halves the sides, then applies a norm over each pixel's channels and SiLU.
struct DownBlock {
  DownBlock(int64_t inputs, int64_t outputs, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("norm", norm);
  }

  Tensor kernel;  // [outputs, 4, 4, inputs]
  Norm norm;
};

/// The same, but doubles the sides.
struct UpBlock {
  UpBlock(int64_t inputs, int64_t outputs, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("norm", norm);
  }

  Tensor kernel;  // [inputs, 4, 4, outputs]
  Norm norm;
};

/// Doubles the sides and adds a bias.
struct UpOutput {
  UpOutput(int64_t inputs, int64_t outputs, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("bias", bias);
  }

  Tensor kernel;  // [inputs, 4, 4, outputs]
  Tensor bias;
};

}  // namespace reverie::nn

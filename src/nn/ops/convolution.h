#pragma once

#include "nn/ops/norm.h"

/// Convolutions that halve or double an image's height and width. Images are
/// [N, height, width, channels], a layout that suits both the convolutions and the norm.
namespace reverie::nn {

enum class Convolution : uint8_t {
  kNarrow,       // 4×4, of stride 2.
  kWide,         // 5×5, before a max-pool or after repeating each pixel.
  kWideStrided,  // 5×5, of stride 2.
};

/// Halves the sides, then applies a norm over each pixel's channels and SiLU.
struct DownBlock {
  DownBlock(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("norm", norm);
  }

  Convolution form;
  Tensor kernel;  // [outputs, side, side, inputs]
  Norm norm;
};

/// Doubles the sides, then applies a norm over each pixel's channels and SiLU.
struct UpBlock {
  UpBlock(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("norm", norm);
  }

  Convolution form;
  Tensor kernel;  // [inputs, side, side, outputs]
  Norm norm;
};

/// Doubles the sides and adds a bias.
struct UpOutput {
  UpOutput(int64_t inputs, int64_t outputs, Convolution kind, Initializer& init);

  Tensor operator()(const Tensor& x) const;

  void parts(auto&& part) {
    part("kernel", kernel);
    part("bias", bias);
  }

  Convolution form;
  Tensor kernel;  // [inputs, side, side, outputs]
  Tensor bias;
};

}  // namespace reverie::nn

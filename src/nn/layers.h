#pragma once

#include "nn/linear.h"
#include "nn/norm.h"

namespace reverie::nn {

/// A linear map without bias, a layer norm and SiLU.
struct Block {
  Block(int64_t inputs, int64_t units, Initializer& init);

  Tensor operator()(const Inputs& x) const { return norm_silu(linear(x, weight), norm); }

  /// Does the work on a first input for `steps` calls at once: x is [steps·N, width].
  std::vector<Premultiplied> premultiply(const Tensor& x, int64_t steps) const;

  void parts(auto&& part) {
    part("weight", weight);
    part("norm", norm);
  }

  Weight weight;
  Norm norm;
};

struct MlpShape {
  int64_t inputs;
  int64_t units;
  int64_t layers;
};

struct Mlp {
  Mlp(MlpShape shape, Initializer& init);

  Tensor operator()(const Inputs& x) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<Block> blocks;
};

/// A linear map with bias.
struct Linear {
  Linear(int64_t inputs, int64_t outputs, Initializer& init);
  Linear(Weight matrix, Tensor offset) : weight(std::move(matrix)), bias(std::move(offset)) {}
  /// With PyTorch's starting values.
  static Linear uniform(int64_t inputs, int64_t outputs, Initializer& init);

  Tensor operator()(const Inputs& x) const { return linear(x, weight, bias); }

  void parts(auto&& part) {
    part("weight", weight);
    part("bias", bias);
  }

  Weight weight;
  Tensor bias;
};

/// An MLP with a linear output.
struct Head {
  Head(MlpShape shape, int64_t outputs, Initializer& init);
  /// A head whose outputs start at 0, so that a new model predicts no wild rewards or values.
  static Head silent(MlpShape shape, int64_t outputs, Initializer& init);

  Tensor operator()(const Inputs& x) const { return out({mlp(x)}); }

  void parts(auto&& part) {
    mlp.parts(part);
    part("out", out);
  }

  Mlp mlp;
  Linear out;
};

/// Dreamer's GRU: one linear map of [h, x], under one norm, gives all three gates.
struct Gru {
  Gru(int64_t inputs, int64_t units, Initializer& init);

  Tensor operator()(const Tensor& h, const Tensor& x) const {
    return gru_gate(linear({h, x}, weight), norm, h);
  }

  void parts(auto&& part) {
    part("weight", weight);
    part("norm", norm);
  }

  Weight weight;
  Norm norm;
};

}  // namespace reverie::nn

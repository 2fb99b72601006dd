#pragma once

#include "config/recipe.h"
#include "nn/ops/gate.h"
#include "nn/ops/linear.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {

/// A linear map, a norm and SiLU.
struct Block {
  Block(int64_t inputs, int64_t units, Initializer& init);

  Tensor operator()(const Inputs& x) const { return norm_silu(linear(x, weight), norm); }

  /// Multiplies the first input of `steps` calls by its weights in one matmul, and returns one
  /// result for each call. `x` is [steps·N, width].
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
  Mlp() = default;
  Mlp(MlpShape shape, Initializer& init);

  Tensor operator()(const Inputs& x) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<Block> blocks;
};

/// A linear map with bias.
struct Linear {
  Linear() = default;
  /// `scale` multiplies the initial weights.
  Linear(int64_t inputs, int64_t outputs, Initializer& init, double scale = 1);
  Linear(Weight matrix, Weight offset) : weight(std::move(matrix)), bias(std::move(offset)) {}
  /// Makes a layer with PyTorch's default initialisation.
  static Linear uniform(int64_t inputs, int64_t outputs, Initializer& init);

  Tensor operator()(const Inputs& x) const { return widened(logits(x)); }
  /// Returns the output without widening it to float32. Sampling and Twohot accept 16 bits.
  Tensor logits(const Inputs& x) const { return linear(x, weight, bias); }

  void parts(auto&& part) {
    part("weight", weight);
    part("bias", bias);
  }

  Weight weight;
  Weight bias;
};

/// An MLP, which may have no layers, with a linear output.
struct Head {
  Head() = default;
  Head(MlpShape shape, int64_t outputs, Initializer& init, double output_scale = 1);
  /// Makes a head whose outputs start at 0, so that a new model predicts no large rewards or
  /// values.
  static Head silent(MlpShape shape, int64_t outputs, Initializer& init);

  Tensor operator()(const Inputs& x) const { return widened(logits(x)); }
  Tensor logits(const Inputs& x) const {
    return mlp.blocks.empty() ? out.logits(x) : out.logits({mlp(x)});
  }

  void parts(auto&& part) {
    mlp.parts(part);
    part("out", out);
  }

  Mlp mlp;
  Linear out;
};

/// The GRU of the 2023 recipe. One linear map of [h, x], followed by one norm, gives all three
/// gates.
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

/// The GRU of the 2025 recipe. Each group of units sees all of x but only its own part of h, which
/// makes a wide state much cheaper than in a dense GRU.
struct BlockGru {
  BlockGru(int64_t inputs, int64_t units, Initializer& init);

  Tensor operator()(const Tensor& h, const Tensor& x) const {
    const Tensor y = norm_silu(linear({Grouped{h, kGroups}, x}, hidden), norm);
    return block_gate(linear({Grouped{y, kGroups}}, gates), bias, h, kGroups);
  }

  void parts(auto&& part) {
    part("hidden", hidden);
    part("norm", norm);
    part("gates", gates);
    part("bias", bias);
  }

  Weight hidden;  // [units / groups + inputs, units]
  Norm norm;
  Weight gates;  // [units / groups, 3·units]
  Weight bias;
};

}  // namespace reverie::nn

#pragma once

#include <variant>
#include <vector>

#include "nn/module.h"
#include "nn/ops/categorical.h"

namespace reverie::nn {

/// A layer's first input, already multiplied by its rows of the weight. It is valid for one call,
/// which may overwrite it.
struct Premultiplied {
  Tensor product;  // [N, outputs]
  int64_t width;   // The width of the original input.
};

/// A layer's first input, split into `count` groups that each feed only their own group of outputs.
/// The input uses as many rows of the weight as one group is wide.
struct Grouped {
  Tensor x;
  int64_t count;
};

/// A layer's input is the concatenation of these parts, each with N rows. Keeping the parts
/// separate avoids a copy, and lets a one-hot part look up rows of the weight instead of
/// multiplying.
using Input = std::variant<Tensor, OneHot, Premultiplied, Grouped>;
using Inputs = std::vector<Input>;

/// Returns inputs·weight + bias, [N, outputs], possibly in 16 bits. `bias` may be undefined. If the
/// inputs have fewer columns than the weight has rows, only the weight's first rows are used.
Tensor linear(const Inputs& inputs, const Weight& weight, const Weight& bias = {});

}  // namespace reverie::nn

#pragma once

#include <variant>
#include <vector>

#include "nn/module.h"
#include "nn/ops/categorical.h"

namespace reverie::nn {

/// A layer's first input, already multiplied by its rows of the weight. It serves one call, which
/// may overwrite it.
struct Premultiplied {
  Tensor product;  // [N, outputs]
  int64_t width;   // Of the input.
};

/// A layer's first input, in `count` pieces that each reach only their own piece of the outputs. So
/// it takes only as many rows of the weight as one piece is wide.
struct Grouped {
  Tensor x;
  int64_t count;
};

/// A layer's input is the concatenation of these parts, each with N rows. Keeping them apart
/// saves the copy, and lets a one-hot part select rows of the weight instead of multiplying it.
using Input = std::variant<Tensor, OneHot, Premultiplied, Grouped>;
using Inputs = std::vector<Input>;

/// inputs·weight + bias, [N, outputs], perhaps in 16 bits. `bias` may be undefined. Inputs that are
/// narrower than the weight meet only its first rows.
Tensor linear(const Inputs& inputs, const Weight& weight, const Weight& bias = {});

}  // namespace reverie::nn

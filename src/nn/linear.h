#pragma once

#include <variant>
#include <vector>

#include "nn/categorical.h"
#include "nn/module.h"

namespace reverie::nn {

/// A layer's first input, already multiplied by its rows of the weight.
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

/// inputs·weight + bias, [N, outputs]. `bias` may be undefined. Inputs that are narrower than
/// the weight meet only its first rows.
Tensor linear(const Inputs& inputs, const Weight& weight, const Tensor& bias = {});

void prepare_for_repeats(Weight& weight);

/// The same module, for use many times in one graph, as in a loop over time. The results are the
/// same, but the steps share the work on each weight's gradient, or its copy in 16 bits.
template <class Module>
Module repeated(Module module) {
  visit(module, [](const std::string&, auto& leaf) {
    if constexpr (std::is_same_v<decltype(leaf), Weight&>) prepare_for_repeats(leaf);
  });
  return module;
}

}  // namespace reverie::nn

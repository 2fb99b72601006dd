#pragma once

#include <span>

#include "nn/tensor.h"

namespace reverie::nn {

constexpr float kUnimix = 0.01F;

/// One class from each of K categoricals. It represents K concatenated one-hot vectors.
struct OneHot {
  Tensor classes;  // [N, K] int64. A negative class represents a vector of zeros.
  int64_t class_count = 0;
  Tensor probs;  // [N, K, C]: receives the straight-through gradient. May be undefined.
  Tensor hot;    // [N, K·C], from a CUDA kernel. If defined, it receives the gradient instead.

  int64_t width() const { return classes.size(1) * class_count; }
  OneHot detach() const;
  /// Returns a copy without `probs`, which takes much memory, unless a gradient needs `probs`.
  OneHot lean() const;
  OneHot rows(int64_t first, int64_t count) const;
  /// Returns the one-hot vectors, [N, K·C], with the straight-through gradient:
  /// onehot + probs − stop_gradient(probs).
  Tensor dense() const;
};

/// Returns one-hot vectors: [...] int64 → [..., count] float.
Tensor one_hot(const Tensor& classes, int64_t count);

/// Concatenates along the first axis. If only some parts have `probs`, the others get zeros.
OneHot cat(std::span<const OneHot> parts);

/// Returns the softmax over the last axis, mixed with a fraction `share` of the uniform
/// distribution.
Tensor unimix(const Tensor& logits, float share = kUnimix);

/// Samples from unimix(logits), [N, K, C], by inverse CDF. `uniform`, [N, K], has one random number
/// for each categorical.
OneHot sample(const Tensor& logits, const Tensor& uniform, float share = kUnimix);

/// Samples like `sample`, but only among the classes set in `allowed`, [N, K, C] bool. Each
/// categorical must allow at least one class.
OneHot sample_among(const Tensor& allowed, const Tensor& logits, const Tensor& uniform,
                    float share = kUnimix);

/// Returns the most likely classes, with no gradient.
OneHot mode(const Tensor& logits);

/// Returns KL(p ‖ q), summed over the categoricals: [N, K, C] → [N].
Tensor kl_divergence(const Tensor& p, const Tensor& q);

}  // namespace reverie::nn

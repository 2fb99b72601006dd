#pragma once

#include <span>

#include "nn/tensor.h"

namespace reverie::nn {

constexpr float kUnimix = 0.01F;

/// One class from each of K categoricals, which stands for a vector of K one-hot runs.
struct OneHot {
  Tensor classes;  // [N, K] int64; negative for a run of zeros.
  int64_t class_count = 0;
  Tensor probs;  // [N, K, C], which takes the straight-through gradient; undefined for none.
  Tensor hot;    // [N, K·C], as a CUDA kernel leaves it. It then takes that gradient instead.

  int64_t width() const { return classes.size(1) * class_count; }
  OneHot detach() const;
  /// Without the probabilities, which take much memory, unless a gradient needs them.
  OneHot lean() const;
  OneHot rows(int64_t first, int64_t count) const;
  /// [N, K·C], as onehot + probs − sg(probs).
  Tensor dense() const;
};

/// [...] int64 → [..., count] float.
Tensor one_hot(const Tensor& classes, int64_t count);

/// Joins rows. Parts without probabilities get zeros beside those that have them.
OneHot cat(std::span<const OneHot> parts);

/// The softmax over the last axis, mixed with that share of the uniform distribution.
Tensor unimix(const Tensor& logits, float share = kUnimix);

/// Draws from unimix(logits), [N, K, C], by inverse CDF with one number of `uniform`, [N, K],
/// for each categorical.
OneHot sample(const Tensor& logits, const Tensor& uniform, float share = kUnimix);

/// The same, over only the classes that `allowed`, [N, K, C] bool, marks: at least one in each.
OneHot sample_among(const Tensor& allowed, const Tensor& logits, const Tensor& uniform,
                    float share = kUnimix);

/// The most likely classes, without gradient.
OneHot mode(const Tensor& logits);

/// KL(p ‖ q), summed over the categoricals: [N, K, C] → [N].
Tensor kl_divergence(const Tensor& p, const Tensor& q);

}  // namespace reverie::nn

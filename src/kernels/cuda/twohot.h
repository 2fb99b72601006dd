#pragma once

#include "kernels/cuda/softmax.h"

namespace reverie::kernels::cuda {

/// An odd number of bins around 0, evenly spaced in symlog space.
struct Bins {
  REVERIE_HOST_DEVICE float operator()(int j) const {
    const float even = static_cast<float>(j - middle) * spacing;
    return in_real_units ? copysignf(expm1f(fabsf(even)), even) : even;
  }

  /// Returns the weight of bin j in a target's two-hot vector. `position` is the target's
  /// fractional bin index. A NaN position gives NaN.
  REVERIE_HOST_DEVICE static float weight(int j, float position) {
    const float distance = fabsf(position - static_cast<float>(j));
    return distance >= 1 ? 0 : 1 - distance;
  }

  int middle;
  float spacing;
  bool in_real_units;
};

/// Computes the mean of the bins under softmax(logits).
struct TwohotMean {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const Softmax softmax(lanes, logits, row);
    // The outer bins may be huge, so subtract mirrored probabilities before summing.
    const float mean = sum_across(lanes, bins.middle, [&](int j) {
      return (softmax(j) - softmax(2 * bins.middle - j)) * bins(j);
    });
    if (lanes.index == 0) means[row] = mean;
  }

  Grid grid;
  Matrix logits;
  Bins bins;
  float* means;
};

struct TwohotMeanBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const Softmax softmax(lanes, logits, row);
    across(lanes, logits.width,
           [&](int j) { dlogits.set(row, j, softmax(j) * (bins(j) - means[row]) * dmeans[row]); });
  }

  Grid grid;
  Matrix logits;
  Bins bins;
  const float* means;
  const float* dmeans;
  Matrix dlogits;
};

/// Computes the cross-entropy against each of a row's targets. `positions` holds the targets as
/// fractional bin indices.
struct TwohotLoss {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const Softmax softmax(lanes, logits, row);
    across(lanes, positions.width, [&](int i) {
      const float position = positions(row, i);
      const auto lower =
          static_cast<int>(fminf(fmaxf(position, 0), static_cast<float>(logits.width - 2)));
      losses.set(row, i,
                 Bins::weight(lower, position) * softmax.surprise(lower) +
                     Bins::weight(lower + 1, position) * softmax.surprise(lower + 1));
    });
  }

  Grid grid;
  Matrix logits;
  Matrix positions;
  Matrix losses;
};

struct TwohotLossBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const Softmax softmax(lanes, logits, row);
    across(lanes, logits.width, [&](int j) {
      const float probability = softmax(j);
      float gradient = 0;
      for (int i = 0; i < positions.width; ++i)
        gradient += dlosses(row, i) * (probability - Bins::weight(j, positions(row, i)));
      dlogits.set(row, j, gradient);
    });
  }

  Grid grid;
  Matrix logits;
  Matrix positions;
  Matrix dlosses;
  Matrix dlogits;
};

}  // namespace reverie::kernels::cuda

#pragma once

#include "kernels/cuda/matrix.h"

namespace reverie::kernels::cuda {

/// The softmax of one row.
class Softmax {
 public:
  template <class Lanes>
  REVERIE_HOST_DEVICE Softmax(const Lanes& lanes, Matrix logits, int64_t row)
      : logits_(logits), row_(row) {
    across(lanes, logits.width, [&](int j) { top_ = fmaxf(top_, logits(row, j)); });
    top_ = lanes.max(top_);
    total_ = sum_across(lanes, logits.width, [&](int j) { return power(j); });
  }

  REVERIE_HOST_DEVICE float operator()(int j) const { return power(j) / total_; }
  /// Returns the negative log-probability of column j.
  REVERIE_HOST_DEVICE float surprise(int j) const {
    return logf(total_) + (top_ - logits_(row_, j));
  }

 private:
  REVERIE_HOST_DEVICE float power(int j) const { return expf(logits_(row_, j) - top_); }

  Matrix logits_;
  int64_t row_;
  float top_ = -INFINITY;
  float total_ = 0;
};

/// Mixes the softmax with a fraction `unimix` of the uniform distribution. Then samples each row's
/// class by inverse CDF, using the row's random number in `uniform`.
struct Sample {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const Softmax softmax(lanes, logits, row);
    const float least = unimix / static_cast<float>(logits.width);
    across(lanes, logits.width,
           [&](int j) { probs.set(row, j, (1 - unimix) * softmax(j) + least); });
    // Search by bisection, because a running sum would leave all lanes but one idle.
    int drawn = 0;
    for (int last = logits.width - 1; drawn < last;) {
      const int middle = (drawn + last) / 2;
      if (sum_across(lanes, middle + 1, [&](int j) { return probs(row, j); }) <= uniform[row]) {
        drawn = middle + 1;
      } else {
        last = middle;
      }
    }
    across(lanes, logits.width, [&](int j) { hot.set(row, j, j == drawn ? 1 : 0); });
    if (lanes.index == 0) classes[row] = drawn;
  }

  Grid grid;
  Matrix logits;
  float unimix;
  const float* uniform;
  Matrix probs;  // In float32.
  Matrix hot;
  int64_t* classes;
};

/// The one-hot vector's gradient goes straight through to the probabilities.
struct SampleBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const float least = unimix / static_cast<float>(probs.width);
    const auto unmixed = [&](int j) { return probs(row, j) - least; };
    const auto gradient = [&](int j) { return dprobs(row, j) + dhot(row, j); };
    const float mean =
        sum_across(lanes, probs.width, [&](int j) { return unmixed(j) * gradient(j); }) /
        (1 - unimix);
    across(lanes, probs.width,
           [&](int j) { dlogits.set(row, j, unmixed(j) * (gradient(j) - mean)); });
  }

  Grid grid;
  Matrix probs;
  float unimix;
  Matrix dprobs;
  Matrix dhot;
  Matrix dlogits;
};

}  // namespace reverie::kernels::cuda

#pragma once

#include "kernels/cuda/matrix.h"
#include "kernels/norm.h"

namespace reverie::kernels::cuda {

REVERIE_HOST_DEVICE inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }

/// Where a norm's backward pass writes.
struct NormGradients {
  Matrix x;
  Sums gain;
  Sums shift;
};

/// One row of norm(x).
template <class Lanes>
class NormedRow {
 public:
  REVERIE_HOST_DEVICE NormedRow(const Lanes& lanes, Matrix x, Norm norm, int64_t row)
      : lanes_(lanes), x_(x), norm_(norm), row_(row), share_(1 / static_cast<float>(x.width)) {
    if (!norm.is_rms) mean_ = share_ * sum_across(lanes, x.width, [&](int j) { return x(row, j); });
    const float squares =
        sum_across(lanes, x.width, [&](int j) { return centred(j) * centred(j); });
    scale_ = 1 / sqrtf(share_ * squares + norm.epsilon);
  }

  REVERIE_HOST_DEVICE float operator()(int j) const {
    return unit(j) * norm_.gain[j] + (norm_.is_rms ? 0 : norm_.shift[j]);
  }

  /// `gradients(use)` calls `use(column, gradient)` for this lane's share of the row's outputs.
  template <class Gradients>
  REVERIE_HOST_DEVICE void backward(const Gradients& gradients, const NormGradients& out) const {
    float total = 0;
    float along = 0;
    gradients([&](int j, float dy) {
      total += dy * norm_.gain[j];
      along += dy * norm_.gain[j] * unit(j);
    });
    const float mean = norm_.is_rms ? 0 : share_ * lanes_.sum(total);
    const float mean_along = share_ * lanes_.sum(along);
    gradients([&](int j, float dy) {
      const float normed = unit(j);
      const float dx = scale_ * (dy * norm_.gain[j] - mean - normed * mean_along);
      out.x.set(row_, j, dx);
      out.gain.add(lanes_, row_, j, dy * normed);
      out.shift.add(lanes_, row_, j, norm_.is_rms ? dx : dy);
    });
  }

 private:
  REVERIE_HOST_DEVICE float centred(int j) const {
    return x_(row_, j) + (norm_.is_rms ? norm_.shift[j] : -mean_);
  }
  REVERIE_HOST_DEVICE float unit(int j) const { return centred(j) * scale_; }

  const Lanes& lanes_;
  Matrix x_;
  Norm norm_;
  int64_t row_;
  float share_;  // Of one column in a mean.
  float mean_ = 0;
  float scale_ = 1;
};

/// y = silu(norm(x)).
struct NormSilu {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> normed(lanes, x, norm, row);
    across(lanes, x.width, [&](int j) { y.set(row, j, normed(j) * sigmoid(normed(j))); });
  }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix y;
};

struct NormSiluBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> normed(lanes, x, norm, row);
    const auto gradients = [&](const auto& use) {
      across(lanes, x.width, [&](int j) {
        const float input = normed(j);
        const float open = sigmoid(input);
        use(j, dy(row, j) * open * (1 + input * (1 - open)));
      });
    };
    normed.backward(gradients, out);
  }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix dy;
  NormGradients out;
};

}  // namespace reverie::kernels::cuda

#pragma once

#include "kernels/cuda/matrix.h"
#include "kernels/norm.h"

namespace reverie::kernels::cuda {

/// The outputs of a norm's backward pass.
struct NormGradients {
  Matrix x;
  Sums gain;
  Sums shift;
};

/// One row of norm(x).
template <class Lanes>
class NormedRow {
  using Column = Lanes::Column;
  using Value = ValueOf<Column>;

 public:
  REVERIE_HOST_DEVICE NormedRow(const Lanes& lanes, Matrix x, Norm norm, int64_t row)
      : lanes_(lanes), x_(x), norm_(norm), row_(row), share_(1 / static_cast<float>(x.width)) {
    if (!norm.is_rms)
      mean_ = share_ * sum_across(lanes, x.width, [&](auto j) { return x(row, j); });
    const float squares =
        sum_across(lanes, x.width, [&](auto j) { return centred(j) * centred(j); });
    scale_ = 1 / sqrtf(share_ * squares + norm.epsilon);
  }

  REVERIE_HOST_DEVICE Value operator()(Column j) const {
    const auto scaled = unit(j) * load(norm_.gain, j);
    return norm_.is_rms ? scaled : scaled + load(norm_.shift, j);
  }

  /// Runs the norm's backward pass. `gradients(use)` must call `use(column, gradient)` for this
  /// lane's share of the row's outputs. `kHolds` keeps the sums in registers (see `Sums::hold`),
  /// which is faster for many rows if the kernel has registers to spare.
  template <bool kHolds, class Gradients>
  REVERIE_HOST_DEVICE void backward(const Gradients& gradients, const NormGradients& out) const {
    float sum = 0;
    float along = 0;
    gradients([&](auto j, const auto& dy) {
      sum += total(dy * load(norm_.gain, j));
      along += total(dy * load(norm_.gain, j) * unit(j));
    });
    const float mean = norm_.is_rms ? 0 : share_ * lanes_.sum(sum);
    const float mean_along = share_ * lanes_.sum(along);
    gradients([&](auto j, const auto& dy) {
      const auto normed = unit(j);
      const auto dx = scale_ * (dy * load(norm_.gain, j) - mean - normed * mean_along);
      out.x.set(row_, j, dx);
      const auto add = [&](const Sums& sums, const Value& term) {
        kHolds ? sums.hold(lanes_, row_, j, term) : sums.add(lanes_, row_, j, term);
      };
      add(out.gain, dy * normed);
      // Select value by value, because selecting a whole pack would spill it from the registers.
      add(out.shift, each([&](float a, float b) { return norm_.is_rms ? a : b; }, dx, dy));
    });
  }

 private:
  REVERIE_HOST_DEVICE Value centred(Column j) const {
    return x_(row_, j) + (norm_.is_rms ? load(norm_.shift, j) : -mean_);
  }
  REVERIE_HOST_DEVICE Value unit(Column j) const { return centred(j) * scale_; }

  const Lanes& lanes_;
  Matrix x_;
  Norm norm_;
  int64_t row_;
  float share_;  // 1 / width, the weight of one column in a mean.
  float mean_ = 0;
  float scale_ = 1;
};

/// Computes y = silu(norm(x)).
struct NormSilu {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> normed(lanes, x, norm, row);
    across(lanes, x.width, [&](auto j) { y.set(row, j, normed(j) * sigmoid(normed(j))); });
  }
  Type packs() const { return packed_type({x, y}, {norm.gain, norm.shift}); }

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
      across(lanes, x.width, [&](auto j) {
        const auto input = normed(j);
        const auto open = sigmoid(input);
        use(j, dy(row, j) * open * (1 + input * (1 - open)));
      });
    };
    normed.template backward</*kHolds=*/true>(gradients, out);
  }
  Type packs() const { return packed_type({x, dy, out.x}, {norm.gain, norm.shift}); }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix dy;
  NormGradients out;
};

}  // namespace reverie::kernels::cuda

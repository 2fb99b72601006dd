#pragma once

#include "kernels/cuda/norm.h"

namespace reverie::kernels::cuda {

/// The gate of unit i, whose old value is h. Its inputs (r, c, u) lie `group_size` columns apart.
class Gate {
 public:
  template <class Input>
  REVERIE_HOST_DEVICE Gate(const Input& input, int group_size, int i, float h)
      : first_(i / group_size * 3 * group_size + i % group_size),
        step_(group_size),
        h_(h),
        reset_(sigmoid(input(first_))),
        proposal_(input(first_ + step_)),
        candidate_(tanhf(reset_ * proposal_)),
        update_(sigmoid(input(first_ + 2 * step_) - 1)) {}

  REVERIE_HOST_DEVICE float next() const { return update_ * candidate_ + (1 - update_) * h_; }

  /// Calls `use(column, gradient)` for the three inputs, and returns the gradient of h.
  template <class Use>
  REVERIE_HOST_DEVICE float backward(float dnext, const Use& use) const {
    const float dproduct = dnext * update_ * (1 - candidate_ * candidate_);
    use(first_, dproduct * proposal_ * reset_ * (1 - reset_));
    use(first_ + step_, dproduct * reset_);
    use(first_ + 2 * step_, dnext * (candidate_ - h_) * update_ * (1 - update_));
    return dnext * (1 - update_);
  }

 private:
  int first_;
  int step_;
  float h_;
  float reset_;
  float proposal_;
  float candidate_;
  float update_;
};

/// The gate on norm(x).
struct GruGate {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> input(lanes, x, norm, row);
    across(lanes, h.width,
           [&](int i) { next.set(row, i, Gate(input, h.width, i, h(row, i)).next()); });
  }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix h;
  Matrix next;
};

struct GruGateBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> input(lanes, x, norm, row);
    const auto gradients = [&](const auto& use) {
      across(lanes, h.width, [&](int i) {
        dh.set(row, i, Gate(input, h.width, i, h(row, i)).backward(dnext(row, i), use));
      });
    };
    input.backward(gradients, out);
  }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix h;
  Matrix dnext;
  Matrix dh;
  NormGradients out;
};

/// The gate on x + bias, in each group of units by itself.
struct BlockGate {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const auto input = [&](int j) { return x(row, j) + bias[j]; };
    across(lanes, h.width,
           [&](int i) { next.set(row, i, Gate(input, group_size, i, h(row, i)).next()); });
  }

  Grid grid;
  Matrix x;
  const float* bias;
  int group_size;
  Matrix h;
  Matrix next;
};

struct BlockGateBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const auto input = [&](int j) { return x(row, j) + bias[j]; };
    const auto keep = [&](int j, float gradient) {
      dx.set(row, j, gradient);
      dbias.add(lanes, row, j, gradient);
    };
    across(lanes, h.width, [&](int i) {
      dh.set(row, i, Gate(input, group_size, i, h(row, i)).backward(dnext(row, i), keep));
    });
  }

  Grid grid;
  Matrix x;
  const float* bias;
  int group_size;
  Matrix h;
  Matrix dnext;
  Matrix dx;
  Matrix dh;
  Sums dbias;
};

}  // namespace reverie::kernels::cuda

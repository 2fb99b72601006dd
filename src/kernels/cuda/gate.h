#pragma once

#include "kernels/cuda/norm.h"

namespace reverie::kernels::cuda {

/// The GRU gate of unit i, whose previous value is h. The gate's inputs (r, c, u) are `group_size`
/// columns apart.
template <class Column, class Value = ValueOf<Column>>
class Gate {
 public:
  template <class Input>
  REVERIE_HOST_DEVICE Gate(const Input& input, int group_size, Column i, const Value& h)
      : first_(i + first_of(i) / group_size * 2 * group_size),
        step_(group_size),
        h_(h),
        reset_(sigmoid(input(first_))),
        proposal_(input(first_ + step_)),
        candidate_(tanh(reset_ * proposal_)),
        update_(sigmoid(input(first_ + 2 * step_) - 1)) {}

  REVERIE_HOST_DEVICE Value next() const { return update_ * candidate_ + (1 - update_) * h_; }

  /// Calls `use(column, gradient)` for the three inputs, and returns the gradient of h.
  template <class Use>
  REVERIE_HOST_DEVICE Value backward(const Value& dnext, const Use& use) const {
    const Value dproduct = dnext * update_ * (1 - candidate_ * candidate_);
    use(first_, dproduct * proposal_ * reset_ * (1 - reset_));
    use(first_ + step_, dproduct * reset_);
    use(first_ + 2 * step_, dnext * (candidate_ - h_) * update_ * (1 - update_));
    return dnext * (1 - update_);
  }

 private:
  Column first_;
  int step_;
  Value h_;
  Value reset_;
  Value proposal_;
  Value candidate_;
  Value update_;
};

/// Applies the GRU gate to norm(x).
struct GruGate {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const NormedRow<Lanes> input(lanes, x, norm, row);
    across(lanes, h.width,
           [&](auto i) { next.set(row, i, Gate(input, h.width, i, h(row, i)).next()); });
  }
  Type packs() const { return packed_type({x, h, next}, {norm.gain, norm.shift}); }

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
      across(lanes, h.width, [&](auto i) {
        dh.set(row, i, Gate(input, h.width, i, h(row, i)).backward(dnext(row, i), use));
      });
    };
    input.template backward</*kHolds=*/false>(gradients, out);
  }
  Type packs() const { return packed_type({x, h, dnext, dh, out.x}, {norm.gain, norm.shift}); }

  Grid grid;
  Matrix x;
  Norm norm;
  Matrix h;
  Matrix dnext;
  Matrix dh;
  NormGradients out;
};

template <>
inline constexpr int kMostLanesOf<GruGateBackward> = 256;

/// Applies the GRU gate to x + bias, separately in each group of units.
struct BlockGate {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const auto input = [&](auto j) { return x(row, j) + load(bias, j); };
    across(lanes, h.width,
           [&](auto i) { next.set(row, i, Gate(input, group_size, i, h(row, i)).next()); });
  }
  Type packs() const {
    return group_size % kPack == 0 ? packed_type({x, h, next}, {bias}) : Type::kAbsent;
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
    const auto input = [&](auto j) { return x(row, j) + load(bias, j); };
    const auto keep = [&](auto j, const auto& gradient) {
      dx.set(row, j, gradient);
      dbias.add(lanes, row, j, gradient);
    };
    across(lanes, h.width, [&](auto i) {
      dh.set(row, i, Gate(input, group_size, i, h(row, i)).backward(dnext(row, i), keep));
    });
  }
  Type packs() const {
    return group_size % kPack == 0 ? packed_type({x, h, dnext, dx, dh}, {bias}) : Type::kAbsent;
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

#include "kernels/norm.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

/// Returns a row's mean in every lane, given the lane-wise sums of the row's vectors. If `Packed`
/// is not 0, `sums` holds several rows of that width, and each row gets its own mean.
template <size_t Packed>
HWY_INLINE Vec mean_of(Vec sums, size_t width) {
  if constexpr (Packed > 0) return row_sums(sums, Packed) * all(1.0F / Packed);
  return all(sum(sums) * (1.0F / static_cast<float>(width)));
}

template <size_t Packed>
HWY_INLINE Vec inverse_root(Vec x) {
  if constexpr (Packed > 0) return all(1) / hn::Sqrt(x);
  return all(1.0F / std::sqrt(hn::GetLane(x)));
}

/// One row under a layer norm. Backward passes recompute the norm, which is faster than storing it.
template <size_t Packed = 0>
class LayerRow {
 public:
  LayerRow() = default;
  HWY_INLINE LayerRow(const float* x, size_t width, Norm norm) : x_(x), width_(width), norm_(norm) {
    Vec total = all(0);
    across(width, [&](auto at) HWY_ATTR { total += at.load(x); });
    mean_ = mean_of<Packed>(total, width);
    Vec squares = all(0);
    across(width, [&](auto at) HWY_ATTR {
      const Vec centred = at.pad(at.load(x) - mean_, 0);
      squares = hn::MulAdd(centred, centred, squares);
    });
    scale_ = inverse_root<Packed>(mean_of<Packed>(squares, width) + all(norm.epsilon));
  }

  /// Returns the norm's output, `skip` columns to the right of `at`.
  HWY_INLINE Vec value(auto at, size_t skip = 0) const {
    return hn::MulAdd(standardised(at, skip), at.load(norm_.gain + skip),
                      at.load(norm_.shift + skip));
  }

  /// Replaces the output's gradient in `gradient` with the input's gradient.
  HWY_INLINE void backward(float* gradient, NormGradients dnorm) const {
    Vec total = all(0);
    Vec along = all(0);
    across(width_, [&](auto at) HWY_ATTR {
      const Vec g = at.load(gradient);
      const Vec unit = standardised(at, 0);
      at.store(hn::MulAdd(g, unit, at.load(dnorm.gain)), dnorm.gain);
      at.store(g + at.load(dnorm.shift), dnorm.shift);
      const Vec scaled = g * at.load(norm_.gain);
      total += scaled;
      along = hn::MulAdd(scaled, unit, along);
    });
    const Vec mean = mean_of<Packed>(total, width_);
    const Vec slope = mean_of<Packed>(along, width_);
    across(width_, [&](auto at) HWY_ATTR {
      const Vec centred = hn::MulSub(at.load(gradient), at.load(norm_.gain), mean);
      at.store(hn::NegMulAdd(standardised(at, 0), slope, centred) * scale_, gradient);
    });
  }

 private:
  HWY_INLINE Vec standardised(auto at, size_t skip) const {
    return (at.load(x_ + skip) - mean_) * scale_;
  }

  const float* x_;
  size_t width_;
  Norm norm_;
  Vec mean_;
  Vec scale_;
};

/// One row under an RMS norm.
template <size_t Packed = 0>
class RmsRow {
 public:
  RmsRow() = default;
  HWY_INLINE RmsRow(const float* x, size_t width, Norm norm) : x_(x), width_(width), norm_(norm) {
    Vec squares = all(0);
    across(width, [&](auto at) HWY_ATTR { squares = hn::MulAdd(biased(at), biased(at), squares); });
    scale_ = inverse_root<Packed>(mean_of<Packed>(squares, width) + all(norm.epsilon));
  }

  HWY_INLINE Vec value(auto at) const { return unit(at) * at.load(norm_.gain); }

  HWY_INLINE void backward(float* gradient, NormGradients dnorm) const {
    Vec along = all(0);
    across(width_, [&](auto at) HWY_ATTR {
      const Vec dgain = at.load(gradient) * unit(at);
      at.store(dgain + at.load(dnorm.gain), dnorm.gain);
      along = hn::MulAdd(dgain, at.load(norm_.gain), along);
    });
    const Vec slope = mean_of<Packed>(along, width_);
    across(width_, [&](auto at) HWY_ATTR {
      const Vec dx =
          hn::NegMulAdd(unit(at), slope, at.load(gradient) * at.load(norm_.gain)) * scale_;
      at.store(dx, gradient);
      at.store(dx + at.load(dnorm.shift), dnorm.shift);
    });
  }

 private:
  HWY_INLINE Vec biased(auto at) const { return at.load(x_) + at.load(norm_.shift); }
  HWY_INLINE Vec unit(auto at) const { return biased(at) * scale_; }

  const float* x_;
  size_t width_;
  Norm norm_;
  Vec scale_;
};

/// One row with a bias and no norm.
struct BiasedRow {
  const float* x;
  const float* bias;

  HWY_INLINE Vec value(auto at, size_t skip = 0) const {
    return at.load(x + skip) + at.load(bias + skip);
  }
};

/// Calls `use(i, row)` for each row. The statistics of several short rows are computed together
/// first, which hides the latency of their sums and square roots.
template <class Row>
HWY_INLINE void each_row(In x, Norm norm, const auto& use) {
  std::array<Row, 16> rows;
  const size_t at_once = std::clamp<size_t>(1024 / x.width, 1, rows.size());
  for (size_t begin = 0; begin < x.count; begin += at_once) {
    const size_t count = std::min(at_once, x.count - begin);
    for (size_t i = 0; i < count; ++i) rows[i] = Row(x[begin + i], x.width, norm);
    for (size_t i = 0; i < count; ++i) use(begin + i, rows[i]);
  }
}

template <class Row>
HWY_INLINE void silu_rows(In x, Norm norm, Out y) {
  each_row<Row>(x, norm, [=](size_t i, const Row row) HWY_ATTR {
    across(x.width, [&](auto at) HWY_ATTR {
      const Vec value = row.value(at);
      at.store(value * sigmoid(value), y[i]);
    });
  });
}

template <class Row>
HWY_INLINE void silu_rows_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  each_row<Row>(x, norm, [=](size_t i, const Row row) HWY_ATTR {
    across(x.width, [&](auto at) HWY_ATTR {
      const Vec value = row.value(at);
      const Vec s = sigmoid(value);
      at.store(at.load(dy[i]) * s * hn::MulAdd(value, all(1) - s, all(1)), dx[i]);
    });
    row.backward(dx[i], dnorm);
  });
}

/// A norm's gain and shift, repeated to fill a SIMD vector of packed rows.
struct PackedNorm {
  PackedNorm(Norm given, size_t width) : norm(given) {
    for (size_t i = 0; i < kLanes; ++i) {
      gain[i] = given.gain[i % width];
      shift[i] = given.shift[i % width];
    }
    norm.gain = gain.data();
    norm.shift = shift.data();
  }

  std::array<float, kLanes> gain;
  std::array<float, kLanes> shift;
  Norm norm;
};

/// Removes as many rows from the front of `rows` as fill whole SIMD vectors. Returns the removed
/// data with each vector as one row.
template <class T>
Rows<T> take_packed(Rows<T>& rows) {
  const Rows<T> packed{
      .data = rows.data, .count = rows.count * rows.width / kLanes, .width = kLanes};
  rows = rows.slice(packed.count * kLanes / rows.width, rows.count);
  return packed;
}

template <template <size_t> class Row>
HWY_INLINE void norm_silu_by(In x, Norm norm, Out y) {
  if (packs(x.width)) {
    const PackedNorm packed(norm, x.width);
    x.width == 4 ? silu_rows<Row<4>>(take_packed(x), packed.norm, take_packed(y))
                 : silu_rows<Row<8>>(take_packed(x), packed.norm, take_packed(y));
  }
  silu_rows<Row<0>>(x, norm, y);
}

template <template <size_t> class Row>
HWY_INLINE void norm_silu_backward_by(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  if (packs(x.width)) {
    const PackedNorm packed(norm, x.width);
    std::array<float, kLanes> dgain{};
    std::array<float, kLanes> dshift{};
    const NormGradients lanes{.gain = dgain.data(), .shift = dshift.data()};
    x.width == 4 ? silu_rows_backward<Row<4>>(take_packed(x), packed.norm, take_packed(dy),
                                              take_packed(dx), lanes)
                 : silu_rows_backward<Row<8>>(take_packed(x), packed.norm, take_packed(dy),
                                              take_packed(dx), lanes);
    for (size_t i = 0; i < kLanes; ++i) {
      dnorm.gain[i % x.width] += dgain[i];
      dnorm.shift[i % x.width] += dshift[i];
    }
  }
  silu_rows_backward<Row<0>>(x, norm, dy, dx, dnorm);
}

void norm_silu(In x, Norm norm, Out y) {
  norm.is_rms ? norm_silu_by<RmsRow>(x, norm, y) : norm_silu_by<LayerRow>(x, norm, y);
}

void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  norm.is_rms ? norm_silu_backward_by<RmsRow>(x, norm, dy, dx, dnorm)
              : norm_silu_backward_by<LayerRow>(x, norm, dy, dx, dnorm);
}

struct Gates {
  Vec reset, proposal, candidate, update;
};

HWY_INLINE Gates gates(const auto& row, auto at, size_t units) {
  const Vec reset = sigmoid(row.value(at));
  const Vec proposal = row.value(at, units);
  return {.reset = reset,
          .proposal = proposal,
          .candidate = tanh(reset * proposal),
          .update = sigmoid(row.value(at, 2 * units) - all(1))};
}

HWY_INLINE void gate(const auto& row, size_t units, const float* h, float* next) {
  across(units, [&](auto at) HWY_ATTR {
    const Gates g = gates(row, at, units);
    const Vec old = at.load(h);
    at.store(hn::MulAdd(g.update, g.candidate - old, old), next);
  });
}

/// Runs the gate's backward pass. `drow` receives the gradient of the row's values.
HWY_INLINE void gate_backward(const auto& row, size_t units, const float* h, const float* dnext,
                              float* drow, float* dh) {
  across(units, [&](auto at) HWY_ATTR {
    const Gates g = gates(row, at, units);
    const Vec gradient = at.load(dnext);
    const Vec kept = gradient * (all(1) - g.update);
    const Vec dproposal =
        gradient * g.update * hn::NegMulAdd(g.candidate, g.candidate, all(1)) * g.reset;
    at.store(kept, dh);
    at.store(dproposal * g.proposal * (all(1) - g.reset), drow);
    at.store(dproposal, drow + units);
    at.store(kept * g.update * (g.candidate - at.load(h)), drow + 2 * units);
  });
}

void gru_gate(In x, Norm norm, In h, Out next) {
  for (size_t i = 0; i < x.count; ++i)
    gate(LayerRow<>(x[i], x.width, norm), h.width, h[i], next[i]);
}

void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm) {
  for (size_t i = 0; i < x.count; ++i) {
    const LayerRow<> row(x[i], x.width, norm);
    gate_backward(row, h.width, h[i], dnext[i], dx[i], dh[i]);
    row.backward(dx[i], dnorm);
  }
}

void block_gate(In x, const float* bias, size_t groups, In h, Out next) {
  const size_t units = h.width / groups;
  for (size_t i = 0; i < x.count; ++i) {
    for (size_t j = 0; j < h.width; j += units) {
      gate(BiasedRow{.x = x[i] + 3 * j, .bias = bias + 3 * j}, units, h[i] + j, next[i] + j);
    }
  }
}

void block_gate_backward(In x, const float* bias, size_t groups, In h, In dnext, Out dx, Out dh,
                         float* dbias) {
  const size_t units = h.width / groups;
  for (size_t i = 0; i < x.count; ++i) {
    for (size_t j = 0; j < h.width; j += units) {
      gate_backward(BiasedRow{.x = x[i] + 3 * j, .bias = bias + 3 * j}, units, h[i] + j,
                    dnext[i] + j, dx[i] + 3 * j, dh[i] + j);
    }
    across(x.width, [&](auto at) HWY_ATTR { at.store(at.load(dbias) + at.load(dx[i]), dbias); });
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(norm_silu);
HWY_EXPORT(norm_silu_backward);
HWY_EXPORT(gru_gate);
HWY_EXPORT(gru_gate_backward);
HWY_EXPORT(block_gate);
HWY_EXPORT(block_gate_backward);

void norm_silu(In x, Norm norm, Out y) { HWY_DYNAMIC_DISPATCH(norm_silu)(x, norm, y); }

void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  HWY_DYNAMIC_DISPATCH(norm_silu_backward)(x, norm, dy, dx, dnorm);
}

void gru_gate(In x, Norm norm, In h, Out next) { HWY_DYNAMIC_DISPATCH(gru_gate)(x, norm, h, next); }

void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm) {
  HWY_DYNAMIC_DISPATCH(gru_gate_backward)(x, norm, h, dnext, dx, dh, dnorm);
}

void block_gate(In x, const float* bias, size_t groups, In h, Out next) {
  HWY_DYNAMIC_DISPATCH(block_gate)(x, bias, groups, h, next);
}

void block_gate_backward(In x, const float* bias, size_t groups, In h, In dnext, Out dx, Out dh,
                         float* dbias) {
  HWY_DYNAMIC_DISPATCH(block_gate_backward)(x, bias, groups, h, dnext, dx, dh, dbias);
}

}  // namespace reverie::kernels
#endif

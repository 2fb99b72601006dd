#include "kernels/norm.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

/// One row under a layer norm. Backward passes compute it again, which beats storing it.
class NormedRow {
 public:
  HWY_INLINE NormedRow(const float* x, size_t width, Norm norm)
      : x_(x), width_(width), norm_(norm), share_(1.0F / static_cast<float>(width)) {
    Vec total = all(0);
    across(width, [&](auto at) HWY_ATTR { total += at.load(x); });
    mean_ = sum(total) * share_;
    Vec squares = all(0);
    across(width, [&](auto at) HWY_ATTR {
      const Vec centred = at.pad(at.load(x) - all(mean_), 0);
      squares = hn::MulAdd(centred, centred, squares);
    });
    scale_ = 1.0F / std::sqrt(sum(squares) * share_ + norm.epsilon);
  }

  /// The norm's output, `skip` columns to the right of `at`.
  HWY_INLINE Vec value(auto at, size_t skip = 0) const {
    return hn::MulAdd(standardised(at, skip), at.load(norm_.gain + skip),
                      at.load(norm_.shift + skip));
  }

  /// Turns the output's gradient, held in `gradient`, into the input's.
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
    const Vec mean = all(sum(total) * share_);
    const Vec slope = all(sum(along) * share_);
    across(width_, [&](auto at) HWY_ATTR {
      const Vec centred = hn::MulSub(at.load(gradient), at.load(norm_.gain), mean);
      at.store(hn::NegMulAdd(standardised(at, 0), slope, centred) * all(scale_), gradient);
    });
  }

 private:
  HWY_INLINE Vec standardised(auto at, size_t skip) const {
    return (at.load(x_ + skip) - all(mean_)) * all(scale_);
  }

  const float* x_;
  size_t width_;
  Norm norm_;
  float share_;
  float mean_;
  float scale_;
};

struct Gates {
  Vec reset, proposal, candidate, update;
};

HWY_INLINE Gates gates(const NormedRow& row, auto at, size_t units) {
  const Vec reset = sigmoid(row.value(at));
  const Vec proposal = row.value(at, units);
  return {.reset = reset,
          .proposal = proposal,
          .candidate = tanh(reset * proposal),
          .update = sigmoid(row.value(at, 2 * units) - all(1))};
}

void norm_silu(In x, Norm norm, Out y) {
  for (size_t i = 0; i < x.count; ++i) {
    const NormedRow row(x[i], x.width, norm);
    across(x.width, [&](auto at) HWY_ATTR {
      const Vec value = row.value(at);
      at.store(value * sigmoid(value), y[i]);
    });
  }
}

void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  for (size_t i = 0; i < x.count; ++i) {
    const NormedRow row(x[i], x.width, norm);
    across(x.width, [&](auto at) HWY_ATTR {
      const Vec value = row.value(at);
      const Vec s = sigmoid(value);
      at.store(at.load(dy[i]) * s * hn::MulAdd(value, all(1) - s, all(1)), dx[i]);
    });
    row.backward(dx[i], dnorm);
  }
}

void gru_gate(In x, Norm norm, In h, Out next) {
  for (size_t i = 0; i < x.count; ++i) {
    const NormedRow row(x[i], x.width, norm);
    across(h.width, [&](auto at) HWY_ATTR {
      const Gates g = gates(row, at, h.width);
      const Vec old = at.load(h[i]);
      at.store(hn::MulAdd(g.update, g.candidate - old, old), next[i]);
    });
  }
}

void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm) {
  const size_t units = h.width;
  for (size_t i = 0; i < x.count; ++i) {
    const NormedRow row(x[i], x.width, norm);
    across(units, [&](auto at) HWY_ATTR {
      const Gates g = gates(row, at, units);
      const Vec gradient = at.load(dnext[i]);
      const Vec kept = gradient * (all(1) - g.update);
      const Vec dproposal =
          gradient * g.update * hn::NegMulAdd(g.candidate, g.candidate, all(1)) * g.reset;
      at.store(kept, dh[i]);
      at.store(dproposal * g.proposal * (all(1) - g.reset), dx[i]);
      at.store(dproposal, dx[i] + units);
      at.store(kept * g.update * (g.candidate - at.load(h[i])), dx[i] + 2 * units);
    });
    row.backward(dx[i], dnorm);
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

void norm_silu(In x, Norm norm, Out y) { HWY_DYNAMIC_DISPATCH(norm_silu)(x, norm, y); }

void norm_silu_backward(In x, Norm norm, In dy, Out dx, NormGradients dnorm) {
  HWY_DYNAMIC_DISPATCH(norm_silu_backward)(x, norm, dy, dx, dnorm);
}

void gru_gate(In x, Norm norm, In h, Out next) { HWY_DYNAMIC_DISPATCH(gru_gate)(x, norm, h, next); }

void gru_gate_backward(In x, Norm norm, In h, In dnext, Out dx, Out dh, NormGradients dnorm) {
  HWY_DYNAMIC_DISPATCH(gru_gate_backward)(x, norm, h, dnext, dx, dh, dnorm);
}

}  // namespace reverie::kernels
#endif

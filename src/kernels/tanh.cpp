#include "kernels/tanh.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tanh.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

/// Approximates tanh by a minimax ratio of polynomials, to within a few units in the last place.
/// This takes a third of the time of an exponential.
HWY_INLINE Vec rational_tanh(Vec value) {
  constexpr float kSaturated = 7.9053111F;
  constexpr std::array kOdd = {-2.7607685e-16F, 2.0001879e-13F, -8.6046715e-11F, 5.1222971e-8F,
                               1.4857224e-5F,   6.3726193e-4F,  4.8935246e-3F};
  constexpr std::array kEven = {1.1982584e-6F, 1.1853471e-4F, 2.2684346e-3F, 4.8935252e-3F};
  const Vec x = hn::Clamp(value, all(-kSaturated), all(kSaturated));
  const auto polynomial = [square = x * x](const auto& coefficients) HWY_ATTR {
    Vec total = all(coefficients[0]);
    for (size_t i = 1; i < coefficients.size(); ++i)
      total = hn::MulAdd(total, square, all(coefficients[i]));
    return total;
  };
  return hn::IfThenElse(hn::IsNaN(value), value, x * polynomial(kOdd) / polynomial(kEven));
}

void tanh_values(size_t count, const float* x, float* y) {
  across(count, [&](auto at) HWY_ATTR { at.store(rational_tanh(at.load(x)), y); });
}

void tanh_backward(size_t count, const float* y, const float* dy, float* dx) {
  across(count, [&](auto at) HWY_ATTR {
    at.store(at.load(dy) * hn::NegMulAdd(at.load(y), at.load(y), all(1)), dx);
  });
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(tanh_values);
HWY_EXPORT(tanh_backward);

void tanh_values(size_t count, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(tanh_values)(count, x, y);
}

void tanh_backward(size_t count, const float* y, const float* dy, float* dx) {
  HWY_DYNAMIC_DISPATCH(tanh_backward)(count, y, dy, dx);
}

}  // namespace reverie::kernels
#endif

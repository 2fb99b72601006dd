#include "kernels/adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/adam.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

void adam(AdamStep step, size_t count, const float* gradients, float* first, float* second,
          float* values) {
  const Vec unbias = all(1 / step.second_correction);
  across(count, [&](auto at) HWY_ATTR {
    const Vec g = at.load(gradients) * all(step.gradient_scale);
    const Vec v = hn::MulAdd(all(step.second_rate), g * g - at.load(second), at.load(second));
    const Vec size = hn::Sqrt(v * unbias) + all(step.epsilon);
    const Vec entering = step.laprop ? g / size : g;
    const Vec m = hn::MulAdd(all(step.first_rate), entering - at.load(first), at.load(first));
    const Vec direction = step.laprop ? m : m / size;
    at.store(m, first);
    at.store(v, second);
    at.store(hn::NegMulAdd(all(step.step_size), direction, at.load(values)), values);
  });
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(adam);

void adam(AdamStep step, size_t count, const float* gradients, float* first, float* second,
          float* values) {
  HWY_DYNAMIC_DISPATCH(adam)(step, count, gradients, first, second, values);
}

}  // namespace reverie::kernels
#endif

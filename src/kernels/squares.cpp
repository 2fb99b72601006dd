#include "kernels/squares.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/squares.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

void sum_squares(In x, float* sums) {
  constexpr size_t kPiece = 512;  // A longer sum in float32 would lose its last terms.
  for (size_t i = 0; i < x.count; ++i) {
    double total = 0;
    for (size_t begin = 0; begin < x.width; begin += kPiece) {
      Vec squares = all(0);
      across(std::min(kPiece, x.width - begin), [&](auto at) HWY_ATTR {
        const Vec value = at.load(x[i] + begin);
        squares = hn::MulAdd(value, value, squares);
      });
      total += sum(squares);
    }
    sums[i] = static_cast<float>(total);
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(sum_squares);

void sum_squares(In x, float* sums) { HWY_DYNAMIC_DISPATCH(sum_squares)(x, sums); }

}  // namespace reverie::kernels
#endif

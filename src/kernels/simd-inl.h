// Helpers for the kernels. Highway includes this file once for each instruction set.
#if defined(REVERIE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REVERIE_SIMD_INL_H
#undef REVERIE_SIMD_INL_H
#else
#define REVERIE_SIMD_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

HWY_INLINE Vec all(float value) { return hn::Set(Floats(), value); }
HWY_INLINE float sum(Vec lanes) { return hn::GetLane(hn::SumOfLanes(Floats(), lanes)); }

#if HWY_MAJOR == 1 && HWY_MINOR == 0  // Debian 12's.
HWY_INLINE Vec load_first(size_t count, const float* from) {
  float lanes[kLanes] = {};
  hn::SafeCopyN(count, Floats(), from, lanes);
  return hn::LoadU(Floats(), lanes);
}
HWY_INLINE void store_first(size_t count, Vec value, float* to) {
  float lanes[kLanes];
  hn::StoreU(value, Floats(), lanes);
  hn::SafeCopyN(count, Floats(), lanes, to);
}
#else
HWY_INLINE Vec load_first(size_t count, const float* from) {
  return hn::LoadN(Floats(), from, count);
}
HWY_INLINE void store_first(size_t count, Vec value, float* to) {
  hn::StoreN(value, Floats(), to, count);
}
#endif

/// e^x for x <= 0. Highway's alone would turn NaN into 0, and hide a model that has diverged.
HWY_INLINE Vec exp(Vec x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Floats(), x)); }

HWY_INLINE Vec sigmoid(Vec x) {
  return all(1) / (all(1) + hn::Exp(Floats(), hn::Min(hn::Neg(x), all(80))));
}

HWY_INLINE Vec tanh(Vec x) { return hn::MulSub(all(2), sigmoid(x + x), all(1)); }

/// A whole vector's place in a row.
struct Whole {
  size_t offset;

  HWY_INLINE Vec load(const float* row) const { return hn::LoadU(Floats(), row + offset); }
  HWY_INLINE void store(Vec value, float* row) const { hn::StoreU(value, Floats(), row + offset); }
  static HWY_INLINE Vec pad(Vec value, float /*filler*/) { return value; }
};

/// The place of a row's last few values. Lanes past the end load as zero and are not stored.
struct Tail {
  size_t offset;
  size_t count;

  HWY_INLINE Vec load(const float* row) const { return load_first(count, row + offset); }
  HWY_INLINE void store(Vec value, float* row) const { store_first(count, value, row + offset); }
  HWY_INLINE Vec pad(Vec value, float filler) const {
    return hn::IfThenElse(hn::FirstN(Floats(), count), value, all(filler));
  }
};

/// Calls `body` with each vector's place in a row of `width` values.
template <class Body>
HWY_INLINE void across(size_t width, const Body& body) {
  size_t offset = 0;
  for (; offset + kLanes <= width; offset += kLanes) body(Whole{offset});
  if (offset < width) body(Tail{offset, width - offset});
}

}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

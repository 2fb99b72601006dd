// Helpers for the kernels. Highway includes this file once for each instruction set.
#if defined(REVERIE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REVERIE_SIMD_INL_H
#undef REVERIE_SIMD_INL_H
#else
#define REVERIE_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

HWY_INLINE Vec all(float value) { return hn::Set(Floats(), value); }
HWY_INLINE float sum(Vec lanes) { return hn::GetLane(hn::SumOfLanes(Floats(), lanes)); }

/// Returns whether one vector holds several whole rows of this width. Processing such rows together
/// is much faster: every lane is used, and no load has to wait for a partial store.
constexpr bool packs(size_t width) { return width < kLanes && (width == 4 || width == 8); }

/// Reduces each packed row with `combine`, and leaves the result in all of the row's lanes.
HWY_INLINE Vec within_rows(Vec lanes, [[maybe_unused]] size_t width,
                           [[maybe_unused]] const auto& combine) {
#if HWY_TARGET != HWY_SCALAR
  lanes = combine(lanes, hn::Reverse2(Floats(), lanes));
  lanes = combine(lanes, hn::Reverse4(Floats(), lanes));
  if (kLanes > 8 && width == 8) lanes = combine(lanes, hn::Reverse8(Floats(), lanes));
#endif
  return lanes;
}

HWY_INLINE Vec row_sums(Vec lanes, size_t width) {
  return within_rows(lanes, width, [](Vec a, Vec b) HWY_ATTR { return a + b; });
}

#if HWY_MAJOR == 1 && HWY_MINOR == 0  // The version in Debian 12.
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

/// Returns e^x for x in [−87, 87], which is cheaper than handling any x. With x = n·ln 2 + r, the
/// result is 2^n times a minimax polynomial in r, with a relative error of 1e-7. NaN gives NaN.
HWY_INLINE Vec bounded_exp(Vec x) {
  const hn::RebindToSigned<Floats> ints;
  constexpr float kShifter = 0x1.8p23F + 127;  // Leaves 2^n's exponent in a sum's last bits.
  const Vec shifted = hn::MulAdd(x, all(std::numbers::log2e_v<float>), all(kShifter));
  const Vec n = shifted - all(kShifter);
  // NOLINTNEXTLINE(modernize-use-std-numbers): ln 2 in two parts, the larger of them exact.
  const Vec r = hn::NegMulAdd(n, all(1.42860677e-6F), hn::NegMulAdd(n, all(0.693145752F), x));
  Vec series = all(0.00829031476F);
  for (const float factor : {0.0418979311F, 0.166676362F, 0.499991495F, 0.999999707F, 1.0F})
    series = hn::MulAdd(series, r, all(factor));
  return series * hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(ints, shifted)));
}

/// Returns e^x for x <= 0.
HWY_INLINE Vec exp(Vec x) { return hn::IfThenZeroElse(x < all(-87), bounded_exp(x)); }

HWY_INLINE Vec sigmoid(Vec x) {
  return all(1) / (all(1) + bounded_exp(hn::Clamp(hn::Neg(x), all(-80), all(80))));
}

HWY_INLINE Vec tanh(Vec x) { return hn::MulSub(all(2), sigmoid(x + x), all(1)); }

/// The position of a whole vector in a row.
struct Whole {
  size_t offset;

  HWY_INLINE Vec load(const float* row) const { return hn::LoadU(Floats(), row + offset); }
  HWY_INLINE void store(Vec value, float* row) const { hn::StoreU(value, Floats(), row + offset); }
  static HWY_INLINE Vec pad(Vec value, float /*filler*/) { return value; }
};

/// The position of a row's last, partial vector. Lanes past the end load as zero and are not
/// stored.
struct Tail {
  size_t offset;
  size_t count;

  HWY_INLINE Vec load(const float* row) const { return load_first(count, row + offset); }
  HWY_INLINE void store(Vec value, float* row) const { store_first(count, value, row + offset); }
  HWY_INLINE Vec pad(Vec value, float filler) const {
    return hn::IfThenElse(hn::FirstN(Floats(), count), value, all(filler));
  }
};

/// Calls `body` with the position of each vector in a row of `width` values.
template <class Body>
HWY_INLINE void across(size_t width, const Body& body) {
  size_t offset = 0;
  for (; offset + kLanes <= width; offset += kLanes) body(Whole{offset});
  if (offset < width) body(Tail{offset, width - offset});
}

}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Matrix multiplication in bfloat16. Both factors are rounded as they are packed. If the processor
// multiplies pairs of bfloat16, each 32-bit word holds two values: one from each half of the
// panel's depth.
#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rounded_matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

using Words = hn::RebindToUnsigned<Floats>;

/// Rounds to the nearest bfloat16, with ties to even. The result is in the upper half of each word.
HWY_INLINE hn::Vec<Words> rounded(Vec x) {
  const auto word = [](uint32_t value) HWY_ATTR { return hn::Set(Words(), value); };
  const auto bits = hn::BitCast(Words(), x);
  const auto carry = hn::Add(word(0x7FFF), hn::And(hn::ShiftRight<16>(bits), word(1)));
  const auto nearest = hn::And(hn::Add(bits, carry), word(0xFFFF0000));
  return hn::IfThenElse(hn::RebindMask(Words(), hn::IsNaN(x)), word(0x7FC00000), nearest);
}

struct SingleStep : FloatStep {
  static constexpr size_t kDepth = 1;
  static HWY_INLINE Vec join(Vec x, Vec /*none*/) { return hn::BitCast(Floats(), rounded(x)); }
};

#if HWY_TARGET == HWY_AVX3
struct PairStep {
  static constexpr size_t kDepth = 2;
  static HWY_INLINE Vec join(Vec x, Vec y) {
    return hn::BitCast(Floats(), hn::Or(rounded(x), hn::ShiftRight<16>(rounded(y))));
  }
  // Assembly, because only newer versions of Highway have this instruction, and only as an extra
  // target that every kernel would be compiled for.
  static HWY_INLINE Vec add(Vec a, Vec b, Vec sum) {
    __m512 result;
    asm("vdpbf16ps %3, %2, %0" : "=v"(result) : "0"(sum.raw), "v"(a.raw), "v"(b.raw));
    return Vec{result};
  }
};
#endif

template <class Step>
size_t steps_for(size_t depth) {
  return (depth + Step::kDepth - 1) / Step::kDepth;
}

/// Packs `x`, [depth, width], into one row of `stride` floats for each step.
template <class Step>
void pack_across(Strided x, size_t depth, size_t width, size_t stride, float* packed) {
  std::array<std::array<float, kPanelRows>, 2> copies;
  const auto row = [&](size_t k, float* copy) -> const float* {
    if (x.column_stride == 1) return x.from(k, 0).data;
    for (size_t j = 0; j < width; ++j) copy[j] = *x.from(k, j).data;
    return copy;
  };
  const size_t steps = steps_for<Step>(depth);
  if (width < stride) std::fill_n(packed, steps * stride, 0.0F);
  for (size_t k = 0; k < steps; ++k, packed += stride) {
    const float* const first = row(k, copies[0].data());
    const float* const second = k + steps < depth ? row(k + steps, copies[1].data()) : nullptr;
    across(width, [&](auto at) HWY_ATTR {
      at.store(Step::join(at.load(first), second != nullptr ? at.load(second) : all(0)), packed);
    });
  }
}

/// Packs `a`, [rows, depth], keeping its row-major or column-major order.
template <class Step>
Strided pack_a(Strided a, size_t rows, size_t depth, float* packed) {
  if (a.column_stride != 1) {
    const size_t stride = rows | kLanes;  // A power of two would use only a few cache sets.
    pack_across<Step>(
        {.data = a.data, .row_stride = a.column_stride, .column_stride = a.row_stride}, depth, rows,
        stride, packed);
    return {.data = packed, .row_stride = 1, .column_stride = stride};
  }
  const size_t steps = steps_for<Step>(depth);
  const size_t pairs = depth - steps;
  for (size_t r = 0; r < rows; ++r) {
    const float* const from = a.from(r, 0).data;
    float* const to = packed + r * steps;
    across(pairs, [&](auto at)
                      HWY_ATTR { at.store(Step::join(at.load(from), at.load(from + steps)), to); });
    across(steps - pairs, [&](auto at) HWY_ATTR {
      at.store(Step::join(at.load(from + pairs), all(0)), to + pairs);
    });
  }
  return {.data = packed, .row_stride = steps, .column_stride = 1};
}

template <class Step>
void multiply_by(const Product& product, size_t begin, size_t end) {
  constexpr size_t kDepth = Step::kDepth * kPanelDepth;
  thread_local std::vector<float> packed_a((kPanelRows + kLanes) * kPanelDepth);
  HWY_ALIGN std::array<float, kPanelDepth * kTileWidth> packed_b;
  for (size_t row = 0; row < product.out.count; row += kPanelRows) {
    const size_t rows = std::min(kPanelRows, product.out.count - row);
    for (size_t k = 0; k < product.depth; k += kDepth) {
      const size_t depth = std::min(kDepth, product.depth - k);
      const Strided a = pack_a<Step>(product.a.from(row, k), rows, depth, packed_a.data());
      for (size_t column = begin; column < end; column += kTileWidth) {
        const size_t width = std::min(kTileWidth, end - column);
        const size_t stride = padded_width(width);
        pack_across<Step>(product.b.from(k, column), depth, width, stride, packed_b.data());
        multiply_panel<Step>({.a = a,
                              .b = packed_b.data(),
                              .b_stride = stride,
                              .depth = steps_for<Step>(depth),
                              .out = product.out[row] + column,
                              .out_stride = product.out.width,
                              .width = width,
                              .add = product.add || k > 0},
                             rows);
      }
    }
  }
}

void multiply_rounded(const Product& product, size_t begin, size_t end) {
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512bf16")) return multiply_by<PairStep>(product, begin, end);
#endif
  multiply_by<SingleStep>(product, begin, end);
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(multiply_rounded);

void multiply_rounded(const Product& product, size_t begin, size_t end) {
  HWY_DYNAMIC_DISPATCH(multiply_rounded)(product, begin, end);
}

}  // namespace reverie::kernels
#endif

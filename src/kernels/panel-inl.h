// Goto's matmul algorithm. A panel of b is packed so that it stays in cache. The panel is
// multiplied by a few rows of a at a time, and the sums of that tile stay in registers.
#if defined(REVERIE_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REVERIE_PANEL_INL_H
#undef REVERIE_PANEL_INL_H
#else
#define REVERIE_PANEL_INL_H
#endif

#include <array>

#include "kernels/matmul.h"
#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {

// A tile of 6 rows takes 24 of 32 registers, or 12 of 16.
constexpr size_t kTileVectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
template <size_t Vectors>
constexpr size_t kTileRows = Vectors < kTileVectors ? 8 : 6;
constexpr size_t kTileWidth = kTileVectors * kLanes;
constexpr size_t kPanelDepth = 256;
constexpr size_t kPanelRows = 512;  // Rows of a, which stay in the L2 cache.

/// The part of a matmul that involves one panel of b.
struct Panel {
  Strided a;
  const float* b;  // Whole vectors can be loaded from each of its rows.
  size_t b_stride;
  size_t depth;
  float* out;
  size_t out_stride;
  size_t width;
  bool add;
  const float* next = b;  // The first row of the next panel, for prefetching.
  size_t next_stride = 0;
};

/// Rounds `width` up to a whole number of SIMD vectors.
constexpr size_t padded_width(size_t width) { return (width + kLanes - 1) / kLanes * kLanes; }

/// One step along the depth.
struct FloatStep {
  static HWY_INLINE Vec add(Vec a, Vec b, Vec sum) { return hn::MulAdd(a, b, sum); }
};

template <size_t Rows, size_t Vectors, class Step>
HWY_INLINE void multiply_tile(const Panel& panel, size_t row) {
  std::array<Vec, Rows * Vectors> sums;
  HWY_UNROLL(24)
  for (size_t i = 0; i < Rows * Vectors; ++i) sums[i] = all(0);

  const size_t a_stride = panel.a.row_stride;
  const float* a = panel.a.from(row, 0).data;
  const float* b = panel.b;
  // Each of the first few tiles prefetches one cache line from every row of the next panel.
  constexpr size_t kLine = 16;
  const size_t line = row / kTileRows<Vectors> * kLine;
  const float* next = line < kTileWidth ? panel.next + line : b;
  const size_t next_stride = line < kTileWidth ? panel.next_stride : 0;
  for (size_t k = panel.depth; k > 0; --k, a += panel.a.column_stride, b += panel.b_stride) {
    __builtin_prefetch(next, 0, 2);
    next += next_stride;
    HWY_UNROLL(8)
    for (size_t r = 0; r < Rows; ++r) {
      const Vec factor = all(a[r * a_stride]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < Vectors; ++v) {
        sums[r * Vectors + v] = Step::add(factor, Whole{v * kLanes}.load(b), sums[r * Vectors + v]);
      }
    }
  }

  HWY_UNROLL(24)
  for (size_t i = 0; i < Rows * Vectors; ++i) {
    float* const out = panel.out + (row + i / Vectors) * panel.out_stride;
    const auto finish = [&](auto at) HWY_ATTR {
      at.store(panel.add ? sums[i] + at.load(out) : sums[i], out);
    };
    const size_t column = i % Vectors * kLanes;
    if (HWY_LIKELY(column + kLanes <= panel.width)) {
      finish(Whole{column});
    } else if (column < panel.width) {
      finish(Tail{column, panel.width - column});
    }
  }
}

template <size_t Vectors, class Step>
HWY_NOINLINE void multiply_tiles(Panel panel, size_t rows) {
  constexpr size_t kRows = kTileRows<Vectors>;
  size_t row = 0;
  for (; row + kRows <= rows; row += kRows) multiply_tile<kRows, Vectors, Step>(panel, row);
  for (; row + 4 <= rows; row += 4) multiply_tile<4, Vectors, Step>(panel, row);
  for (; row + 2 <= rows; row += 2) multiply_tile<2, Vectors, Step>(panel, row);
  if (row < rows) multiply_tile<1, Vectors, Step>(panel, row);
}

template <class Step, size_t Vectors = kTileVectors>
HWY_INLINE void multiply_panel(const Panel& panel, size_t rows) {
  if constexpr (Vectors > 1) {
    if (padded_width(panel.width) < Vectors * kLanes)
      return multiply_panel<Step, Vectors - 1>(panel, rows);
  }
  multiply_tiles<Vectors, Step>(panel, rows);
}

}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Goto's method: a panel of b is packed where the cache keeps it, and meets a few rows of a at a
// time, with that tile's sums in registers.
#include "kernels/product.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

// A tile of 6 rows takes 24 of 32 registers, or 12 of 16.
constexpr size_t kTileVectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
constexpr size_t kTileWidth = kTileVectors * kLanes;
constexpr size_t kPanelDepth = 256;
constexpr size_t kPanelRows = 512;  // Of a, which then stay in the second-level cache.
constexpr size_t kRowsWorthPacking = 24;

/// The part of a product that involves one panel of b.
struct Panel {
  Strided a;
  const float* b;  // Whole vectors can be loaded from each of its rows.
  size_t b_stride;
  size_t depth;
  float* out;
  size_t out_stride;
  size_t width;
  bool add;
};

template <size_t Rows, size_t Vectors>
HWY_INLINE void multiply_tile(const Panel& panel, size_t row) {
  std::array<Vec, Rows * Vectors> sums;
  HWY_UNROLL(24)
  for (size_t i = 0; i < Rows * Vectors; ++i) sums[i] = all(0);

  const size_t a_stride = panel.a.row_stride;
  const float* a = panel.a.from(row, 0).data;
  const float* b = panel.b;
  for (size_t k = panel.depth; k > 0; --k, a += panel.a.column_stride, b += panel.b_stride) {
    HWY_UNROLL(6)
    for (size_t r = 0; r < Rows; ++r) {
      const Vec factor = all(a[r * a_stride]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < Vectors; ++v) {
        sums[r * Vectors + v] =
            hn::MulAdd(factor, Whole{v * kLanes}.load(b), sums[r * Vectors + v]);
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

template <size_t Vectors>
HWY_NOINLINE void multiply_panel(Panel panel, size_t rows) {
  size_t row = 0;
  for (; row + 6 <= rows; row += 6) multiply_tile<6, Vectors>(panel, row);
  for (; row + 2 <= rows; row += 2) multiply_tile<2, Vectors>(panel, row);
  if (row < rows) multiply_tile<1, Vectors>(panel, row);
}

/// Copies b to rows of `stride` floats, filled up with zeros.
void pack(Strided b, size_t depth, size_t width, size_t stride, float* packed) {
  if (width < stride) std::fill_n(packed, depth * stride, 0.0F);
  for (size_t k = 0; k < depth; ++k, packed += stride) {
    const float* const row = b.from(k, 0).data;
    if (b.column_stride == 1) {
      across(width, [&](auto at) HWY_ATTR { at.store(at.load(row), packed); });
    } else {
      for (size_t j = 0; j < width; ++j) packed[j] = row[j * b.column_stride];
    }
  }
}

void multiply(const Product& product, size_t begin, size_t end) {
  HWY_ALIGN std::array<float, kPanelDepth * kTileWidth> packed;
  for (size_t row = 0; row < product.out.count; row += kPanelRows) {
    const size_t rows = std::min(kPanelRows, product.out.count - row);
    for (size_t k = 0; k < product.depth; k += kPanelDepth) {
      for (size_t column = begin; column < end; column += kTileWidth) {
        const Strided b = product.b.from(k, column);
        Panel panel{.a = product.a.from(row, k),
                    .b = b.data,
                    .b_stride = b.row_stride,
                    .depth = std::min(kPanelDepth, product.depth - k),
                    .out = product.out[row] + column,
                    .out_stride = product.out.width,
                    .width = std::min(kTileWidth, end - column),
                    .add = product.add || k > 0};
        const bool narrow = panel.width <= kLanes;
        if (rows >= kRowsWorthPacking || b.column_stride != 1 || panel.width < kTileWidth) {
          panel.b = packed.data();
          panel.b_stride = narrow ? kLanes : kTileWidth;
          pack(b, panel.depth, panel.width, panel.b_stride, packed.data());
        }
        narrow ? multiply_panel<1>(panel, rows) : multiply_panel<kTileVectors>(panel, rows);
      }
    }
  }
}

void multiply_row(const float* x, In matrix, float* out) {
  constexpr size_t kAtOnce = 8;  // Rows that are read side by side, for one pass over `out`.
  std::fill_n(out, matrix.width, 0.0F);
  for (size_t k = 0; k < matrix.count;) {
    std::array<float, kAtOnce> factors{};
    std::array<const float*, kAtOnce> rows{};
    rows.fill(matrix[k]);
    for (size_t found = 0; found < kAtOnce && k < matrix.count; ++k) {
      if (x[k] == 0) continue;
      factors[found] = x[k];
      rows[found++] = matrix[k];
    }
    across(matrix.width, [&](auto at) HWY_ATTR {
      Vec total = at.load(out);
      HWY_UNROLL(8)
      for (size_t i = 0; i < kAtOnce; ++i)
        total = hn::MulAdd(all(factors[i]), at.load(rows[i]), total);
      at.store(total, out);
    });
  }
}

}  // namespace
}  // namespace reverie::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reverie::kernels {

HWY_EXPORT(multiply);
HWY_EXPORT(multiply_row);

void multiply_row(const float* x, In matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_row)(x, matrix, out);
}

void multiply(const Product& product, size_t begin, size_t end) {
  HWY_DYNAMIC_DISPATCH(multiply)(product, begin, end);
}

}  // namespace reverie::kernels
#endif

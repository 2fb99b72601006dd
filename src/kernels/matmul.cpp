#include "kernels/matmul.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kRowsWorthPacking = 24;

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

void matmul(const Product& product, size_t begin, size_t end) {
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
        if (rows >= kRowsWorthPacking || b.column_stride != 1 || panel.width < kTileWidth) {
          panel.b = packed.data();
          panel.b_stride = panel.width <= kLanes ? kLanes : kTileWidth;
          pack(b, panel.depth, panel.width, panel.b_stride, packed.data());
        }
        multiply_panel<FloatStep>(panel, rows);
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

HWY_EXPORT(matmul);
HWY_EXPORT(multiply_row);

void multiply_row(const float* x, In matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_row)(x, matrix, out);
}

void matmul(const Product& product, size_t begin, size_t end) {
  HWY_DYNAMIC_DISPATCH(matmul)(product, begin, end);
}

}  // namespace reverie::kernels
#endif

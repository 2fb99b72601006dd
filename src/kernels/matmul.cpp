#include "kernels/matmul.h"

#include <algorithm>
#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reverie::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kRowsWorthPacking = 24;

/// Copies a kLanes × kLanes square with contiguous columns to rows that are `stride` floats apart.
HWY_INLINE void transpose(Strided square, size_t stride, float* to) {
  std::array<Vec, kLanes> lines;
  HWY_UNROLL(16)
  for (size_t i = 0; i < kLanes; ++i) lines[i] = Whole{0}.load(square.from(0, i).data);
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(4)
  for (size_t round = 1; round < kLanes; round *= 2) {
    const std::array<Vec, kLanes> last = lines;
    HWY_UNROLL(8)
    for (size_t i = 0; i < kLanes / 2; ++i) {
      lines[i] = hn::ConcatEven(Floats(), last[2 * i + 1], last[2 * i]);
      lines[i + kLanes / 2] = hn::ConcatOdd(Floats(), last[2 * i + 1], last[2 * i]);
    }
  }
#endif
  HWY_UNROLL(16)
  for (size_t i = 0; i < kLanes; ++i) Whole{i * stride}.store(lines[i], to);
}

/// Copies b to rows of `stride` floats, padded with zeros. `stride` is a whole number of vectors.
void pack(Strided b, size_t depth, size_t width, size_t stride, float* packed) {
  if (b.column_stride == 1) {
    for (size_t k = 0; k < depth; ++k) {
      across(width, [&](auto at) HWY_ATTR {
        Whole{at.offset}.store(at.load(b.from(k, 0).data), packed + k * stride);
      });
    }
    return;
  }
  for (size_t j = 0; j < width; j += kLanes) {
    size_t k = 0;
    for (; b.row_stride == 1 && j + kLanes <= width && k + kLanes <= depth; k += kLanes)
      transpose(b.from(k, j), stride, packed + k * stride + j);
    for (; k < depth; ++k) {
      Whole{j}.store(all(0), packed + k * stride);
      for (size_t i = j; i < std::min(j + kLanes, width); ++i)
        packed[k * stride + i] = *b.from(k, i).data;
    }
  }
}

/// Returns `a`, or a compact copy if `a` is transposed and will be read many times. The columns of
/// a transposed matrix are far apart, and compete for a few cache sets.
Strided gathered(Strided a, size_t rows, size_t depth, size_t columns) {
  if (a.row_stride != 1 || a.column_stride < 256 || columns <= 2 * kTileWidth) return a;
  thread_local std::vector<float> copy((kPanelRows + kLanes) * kPanelDepth);
  const size_t stride = padded_width(rows) | kLanes;
  pack({.data = a.data, .row_stride = a.column_stride, .column_stride = 1}, depth, rows, stride,
       copy.data());
  return {.data = copy.data(), .row_stride = 1, .column_stride = stride};
}

void matmul(const Product& product, size_t begin, size_t end) {
  HWY_ALIGN std::array<float, kPanelDepth * kTileWidth> packed;
  for (size_t row = 0; row < product.out.count; row += kPanelRows) {
    const size_t rows = std::min(kPanelRows, product.out.count - row);
    for (size_t k = 0; k < product.depth; k += kPanelDepth) {
      const size_t depth = std::min(kPanelDepth, product.depth - k);
      const Strided a = gathered(product.a.from(row, k), rows, depth, end - begin);
      for (size_t column = begin; column < end; column += kTileWidth) {
        const Strided b = product.b.from(k, column);
        Panel panel{.a = a,
                    .b = b.data,
                    .b_stride = b.row_stride,
                    .depth = depth,
                    .out = product.out[row] + column,
                    .out_stride = product.out.width,
                    .width = std::min(kTileWidth, end - column),
                    .add = product.add || k > 0};
        if (b.column_stride == 1) {
          panel.next_stride = b.row_stride;
          if (column + kTileWidth < end) {
            panel.next = b.from(0, kTileWidth).data;
          } else if (k + 2 * depth <= product.depth) {
            panel.next = product.b.from(k + depth, begin).data;
          }
        }
        if (rows >= kRowsWorthPacking || b.column_stride != 1 || panel.width % kLanes != 0) {
          panel.b = packed.data();
          panel.b_stride = padded_width(panel.width);
          pack(b, panel.depth, panel.width, panel.b_stride, packed.data());
        }
        multiply_panel<FloatStep>(panel, rows);
      }
    }
  }
}

void multiply_row(const float* x, In matrix, float* out) {
  constexpr size_t kAtOnce = 8;  // Rows that are read together in one pass over `out`.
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

#pragma once

#include "kernels/rows.h"

namespace reverie::kernels {

/// A matrix with any distances between its rows and between its columns.
struct Strided {
  const float* data;
  size_t row_stride;
  size_t column_stride;

  Strided from(size_t row, size_t column) const {
    return {.data = data + row * row_stride + column * column_stride,
            .row_stride = row_stride,
            .column_stride = column_stride};
  }
};

/// out = a·b or out += a·b, where a is [out.count, depth] and b is [depth, out.width].
struct Product {
  Strided a;
  Strided b;
  size_t depth;
  Out out;
  bool add;
};

/// Columns are best shared out in multiples of this.
constexpr size_t kPanelWidth = 64;

/// Computes the columns [begin, end). An element's value does not depend on how the rows and
/// columns are shared among calls.
void matmul(const Product& product, size_t begin, size_t end);

/// The same, with a and b rounded to bfloat16. The sums stay float32. With AVX-512's bfloat16
/// instructions, a step along the depth does two products.
void multiply_rounded(const Product& product, size_t begin, size_t end);

/// One of those two.
using Multiply = void (*)(const Product& product, size_t begin, size_t end);

/// out = x·matrix, for one row. It skips the matrix's rows where x is 0, as most of a latent is.
void multiply_row(const float* x, In matrix, float* out);

}  // namespace reverie::kernels

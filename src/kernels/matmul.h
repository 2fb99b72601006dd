#pragma once

#include "kernels/rows.h"

namespace reverie::kernels {

/// A view of a matrix with arbitrary row and column strides.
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

/// The arguments of out = a·b or out += a·b, where a is [out.count, depth] and b is
/// [depth, out.width].
struct Product {
  Strided a;
  Strided b;
  size_t depth;
  Out out;
  bool add;
};

/// Tasks run fastest if they split the columns at multiples of this width.
constexpr size_t kPanelWidth = 64;

/// Computes columns [begin, end) of the result. An element's value does not depend on how the rows
/// and columns are split among calls.
void matmul(const Product& product, size_t begin, size_t end);

/// Works like `matmul`, but rounds a and b to bfloat16. The sums stay in float32. With AVX-512's
/// bfloat16 instructions, each step along the depth does two multiplications.
void multiply_rounded(const Product& product, size_t begin, size_t end);

/// Either `matmul` or `multiply_rounded`.
using Multiply = void (*)(const Product& product, size_t begin, size_t end);

/// Computes out = x·matrix for one row x. It skips the matrix's rows where x is 0, which is most of
/// a one-hot latent.
void multiply_row(const float* x, In matrix, float* out);

}  // namespace reverie::kernels

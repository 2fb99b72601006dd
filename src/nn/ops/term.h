#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

/// Returns a view of `x`, [N, groups·width], as [groups, N, width].
inline Tensor by_group(const Tensor& x, int64_t groups) {
  return x.unflatten(1, {groups, -1}).transpose(0, 1);
}

/// One part of a linear layer's input, and the rows of the weight that multiply that part. The
/// methods work outside autograd.
struct Term {
  Tensor x;  // Values, or on a CPU the classes of a one-hot part.
  int64_t first_row;
  int64_t width;
  int64_t groups = 1;

  bool is_one_hot() const { return x.scalar_type() == at::kLong; }
  Tensor split(const Tensor& columns) const { return by_group(columns, groups); }
  Tensor rows_of(const Tensor& weight) const {
    return width == weight.size(0) ? weight : weight.narrow(0, first_row, width);
  }

  /// Multiplies the term by its rows of the weight, and stores the result in `y` or adds it to `y`.
  void add_product(const Tensor& weight, const Tensor& y, bool add) const;
  void add_weight_gradient(const Tensor& dy, const Tensor& dweight) const;
  /// Returns the gradient of `x`. `transposed` is the transpose of the term's rows of the weight.
  Tensor input_gradient(const Tensor& dy, const Tensor& transposed) const;
};

}  // namespace reverie::nn

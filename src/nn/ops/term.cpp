#include "nn/ops/term.h"

#include "kernels/one_hot.h"
#include "nn/ops/fused.h"
#include "nn/ops/matmul.h"

namespace reverie::nn {

void Term::add_product(const Tensor& weight, const Tensor& y, bool add) const {
  const Tensor table = rows_of(weight);
  if (groups > 1) return multiply_each(split(x), split(table), split(y), add);
  if (!is_one_hot()) return matmul(x, table, y, add);
  ParallelRows(y.size(0), y.size(1) * x.size(1) / 8, row_shares(y.size(0))).run([&](RowRange rows) {
    return task(kernels::gather_sum, rows.in<int64_t>(x), RowRange{0, width}.in(table), rows.out(y),
                add);
  });
}

void Term::add_weight_gradient(const Tensor& dy, const Tensor& dweight) const {
  const Tensor table = rows_of(dweight);
  if (groups > 1) return multiply_each(split(x).mT(), split(dy), split(table), true);
  if (!is_one_hot()) return matmul(x.t(), dy, table, true);
  const RowRange all{.begin = 0, .end = dy.size(0)};
  ParallelRows(x.size(1), dy.numel() / 4, wanted_shares()).run([&](RowRange categoricals) {
    return task(kernels::scatter_add, all.in<int64_t>(x), all.in(dy), categoricals.begin,
                categoricals.end, RowRange{0, width}.out(table));
  });
}

Tensor Term::input_gradient(const Tensor& dy, const Tensor& transposed) const {
  const Tensor dx = at::empty({dy.size(0), groups * width}, dy.options());
  if (groups > 1) {
    multiply_each(split(dy), transposed.unflatten(0, {groups, -1}), split(dx));
  } else {
    matmul(dy, transposed, dx);
  }
  return dx;
}

}  // namespace reverie::nn

#include "nn/ops/squares.h"

#include "kernels/squares.h"
#include "nn/ops/fused.h"

namespace reverie::nn {

Tensor sum_of_squares(const Tensor& x) {
  if (!fuses(x)) return x.square().sum(1);
  const Tensor values = data_of(x);
  const Tensor sums = at::empty({x.size(0)}, at::kFloat);
  ParallelRows(x.size(0), x.size(1) / 4).run([&](RowRange rows) {
    return task(kernels::sum_squares, rows.in(values), rows.each_out(sums));
  });
  return with_gradient(sums, x, [values](const Tensor& dsums, const std::vector<bool>&) {
    return std::vector{values * (2 * dsums).unsqueeze(1)};
  });
}

}  // namespace reverie::nn

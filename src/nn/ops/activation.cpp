#include "nn/ops/activation.h"

#include "kernels/tanh.h"
#include "nn/ops/fused.h"

namespace reverie::nn {

Tensor tanh(const Tensor& x) {
  if (!fuses(x)) return x.tanh();
  const Tensor values = data_of(x);
  const Tensor y = at::empty_like(values);
  ParallelRows(y).run([&](RowRange rows) {
    const auto out = rows.out(y);
    return std::bind_front(kernels::tanh_values, out.count * out.width, rows.in(values).data,
                           out.data);
  });
  return with_gradient(y, x, [y](const Tensor& dy, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(y);
    ParallelRows(y).run([&](RowRange rows) {
      const auto out = rows.out(dx);
      return std::bind_front(kernels::tanh_backward, out.count * out.width, rows.in(y).data,
                             rows.in(dy).data, out.data);
    });
    return std::vector{dx};
  });
}

}  // namespace reverie::nn

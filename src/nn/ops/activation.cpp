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
    return task(kernels::tanh_values, out.count * out.width, pointer_to(rows.in(values)),
                pointer_to(out));
  });
  return with_gradient(y, x, [y](const Tensor& dy, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(y);
    ParallelRows(y).run([&](RowRange rows) {
      const auto out = rows.out(dx);
      return task(kernels::tanh_backward, out.count * out.width, pointer_to(rows.in(y)),
                  pointer_to(rows.in(dy)), pointer_to(out));
    });
    return std::vector{dx};
  });
}

}  // namespace reverie::nn

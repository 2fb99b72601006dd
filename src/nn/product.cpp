#include "nn/product.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "kernels/product.h"
#include "nn/fused.h"

namespace reverie::nn {
namespace {

constexpr int64_t kProductsPerElement = 32;  // About the time of one elementwise value.
constexpr int64_t kFewestRows = 48;          // For a thread that has to pack all of b itself.

kernels::Strided strided(const Tensor& x) {
  return {.data = x.const_data_ptr<float>(),
          .row_stride = static_cast<size_t>(x.stride(0)),
          .column_stride = static_cast<size_t>(x.stride(1))};
}

}  // namespace

void multiply(const Tensor& a, const Tensor& b, const Tensor& out, bool add) {
  const int64_t rows = out.size(0);
  const int64_t columns = out.size(1);
  const int64_t depth = a.size(1);
  TORCH_CHECK(
      a.size(0) == rows && b.size(0) == depth && b.size(1) == columns && out.is_contiguous(),
      "multiply: ", a.sizes(), " by ", b.sizes(), " does not give ", out.sizes());
  const auto part = [&](RowRange range) {
    return kernels::Product{.a = strided(a).from(range.begin, 0),
                            .b = strided(b),
                            .depth = static_cast<size_t>(depth),
                            .out = range.out(out),
                            .add = add};
  };

  constexpr auto kPanel = static_cast<int64_t>(kernels::kPanelWidth);
  const int64_t panels = (columns + kPanel - 1) / kPanel;
  if (rows / kFewestRows >= std::min<int64_t>(panels, at::get_num_threads())) {
    Shares(rows, depth * std::max<int64_t>(columns, 16) / kProductsPerElement + 1)
        .run([&](RowRange range, int64_t) { kernels::multiply(part(range), 0, columns); });
  } else {
    Shares(panels, rows * depth * kPanel / kProductsPerElement).run([&](RowRange range, int64_t) {
      kernels::multiply(part({.begin = 0, .end = rows}), range.begin * kPanel,
                        std::min(range.end * kPanel, columns));
    });
  }
}

}  // namespace reverie::nn

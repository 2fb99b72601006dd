#include "nn/ops/matmul.h"

#include <ATen/Parallel.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/mm.h>

#include <algorithm>

#include "kernels/matmul.h"
#include "nn/ops/fused.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {
namespace {

constexpr int64_t kProductsPerElement = 32;  // About the time of one elementwise value.
constexpr int64_t kFewestRows = 48;          // For a thread that has to pack all of b itself.

/// The last two axes.
kernels::Strided strided(const Tensor& x, int64_t index = 0) {
  return {.data = x.const_data_ptr<float>() + index * x.stride(0),
          .row_stride = static_cast<size_t>(x.stride(-2)),
          .column_stride = static_cast<size_t>(x.stride(-1))};
}

auto current_kernel() {
  return current_precision() == at::kBFloat16 ? kernels::multiply_rounded : kernels::matmul;
}

/// For matrices, or batches of them.
void multiply_on_gpu(const Tensor& a, const Tensor& b, Tensor out, bool add) {
  const bool each = out.dim() == 3;
  if (out.scalar_type() != a.scalar_type()) {
    const Tensor product = each ? a.bmm(b) : a.mm(b);
    add ? out.add_(product) : out.copy_(product);
  } else if (add) {
    each ? out.baddbmm_(a, b) : out.addmm_(a, b);
  } else {
    each ? at::bmm_out(out, a, b) : at::mm_out(out, a, b);
  }
}

}  // namespace

bool fuses_product(const Tensor& weight) {
  if (!weight.is_cpu()) return current_kernels() != Kernels::kPlain;
  return fuses(weight) && current_precision() != at::kHalf;
}

Tensor operand(const Tensor& x) { return x.is_cpu() ? x : narrowed(x); }

void matmul(const Tensor& a, const Tensor& b, const Tensor& out, bool add) {
  const int64_t rows = out.size(0);
  const int64_t columns = out.size(1);
  const int64_t depth = a.size(1);
  TORCH_CHECK(
      a.size(0) == rows && b.size(0) == depth && b.size(1) == columns && out.is_contiguous(),
      "multiply: ", a.sizes(), " by ", b.sizes(), " does not give ", out.sizes());
  if (!out.is_cpu()) return multiply_on_gpu(a, b, out, add);
  const auto kernel = current_kernel();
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
    ParallelRows(rows, depth * std::max<int64_t>(columns, 16) / kProductsPerElement + 1)
        .run([&](RowRange range) { return std::bind_front(kernel, part(range), 0, columns); });
  } else {
    ParallelRows(panels, rows * depth * kPanel / kProductsPerElement).run([&](RowRange range) {
      return std::bind_front(kernel, part({.begin = 0, .end = rows}), range.begin * kPanel,
                             std::min(range.end * kPanel, columns));
    });
  }
}

void multiply_each(const Tensor& a, const Tensor& b, const Tensor& out, bool add) {
  const int64_t count = out.size(0);
  const int64_t rows = out.size(1);
  const int64_t columns = out.size(2);
  const int64_t depth = a.size(2);
  TORCH_CHECK(a.sizes() == at::IntArrayRef({count, rows, depth}) &&
                  b.sizes() == at::IntArrayRef({count, depth, columns}) &&
                  (columns == 1 || out.stride(2) == 1),
              "multiply_each: ", a.sizes(), " by ", b.sizes(), " does not give ", out.sizes());
  if (!out.is_cpu()) return multiply_on_gpu(a, b, out, add);
  const auto kernel = current_kernel();
  const auto task_for = [&](RowRange products, RowRange range) {
    std::vector<kernels::Product> parts;
    for (int64_t i = products.begin; i < products.end; ++i) {
      const kernels::Out all{.data = out.data_ptr<float>() + i * out.stride(0),
                             .width = static_cast<size_t>(out.stride(1))};
      parts.push_back({.a = strided(a, i).from(range.begin, 0),
                       .b = strided(b, i),
                       .depth = static_cast<size_t>(depth),
                       .out = all.slice(range.begin, range.end),
                       .add = add});
    }
    return [kernel, columns, parts = std::move(parts)] {
      for (const kernels::Product& part : parts) kernel(part, 0, columns);
    };
  };
  const int64_t cost = depth * columns / kProductsPerElement + 1;
  if (rows / kFewestRows >= at::get_num_threads()) {
    ParallelRows(rows, count * cost).run([&](RowRange some) { return task_for({0, count}, some); });
  } else {
    ParallelRows(count, rows * cost).run([&](RowRange some) { return task_for(some, {0, rows}); });
  }
}

}  // namespace reverie::nn

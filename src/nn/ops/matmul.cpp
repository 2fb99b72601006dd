#include "nn/ops/matmul.h"

#include <ATen/ops/bmm.h>
#include <ATen/ops/mm.h>

#include <algorithm>

#include "nn/ops/fused.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {
namespace {

constexpr int64_t kProductsPerElement = 32;  // These take about as long as one elementwise value.
constexpr int64_t kFewestRows = 64;          // Per task, because each task packs all of b.
constexpr int64_t kFewestPanels = 8;

/// Returns a view of the last two axes of `x`, at `index` along the first axis.
kernels::Strided strided(const Tensor& x, int64_t index = 0) {
  return {.data = x.const_data_ptr<float>() + index * x.stride(0),
          .row_stride = static_cast<size_t>(x.stride(-2)),
          .column_stride = static_cast<size_t>(x.stride(-1))};
}

/// Returns a task that computes columns [begin, end) of each matmul. Their right-hand factors must
/// be parts of `b`.
Task products_task(std::vector<kernels::Product> products, const Tensor& b, size_t begin,
                   size_t end) {
  Task made;
  if (is_capturing()) {
    made.extents = {extent_of(b, /*is_written=*/false)};
    for (const auto& [a, unused, depth, out, add] : products) {
      made.extents.push_back({a.data, a.from(out.count - 1, depth - 1).data + 1, false});
      made.extents.push_back({out.data + begin, out[out.count - 1] + end, true});
    }
  }
  made.work = [multiply = current_multiply(), products = std::move(products), begin, end] {
    for (const kernels::Product& product : products) multiply(product, begin, end);
  };
  return made;
}

/// Multiplies matrices, or batches of matrices, on a GPU.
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

kernels::Multiply current_multiply() {
  return current_precision() == at::kBFloat16 ? kernels::multiply_rounded : kernels::matmul;
}

int64_t row_shares(int64_t rows) { return std::min(rows / kFewestRows, wanted_shares()); }

void matmul(const Tensor& a, const Tensor& b, const Tensor& out, bool add) {
  const int64_t rows = out.size(0);
  const int64_t columns = out.size(1);
  const int64_t depth = a.size(1);
  TORCH_CHECK(
      a.size(0) == rows && b.size(0) == depth && b.size(1) == columns && out.is_contiguous(),
      "multiply: ", a.sizes(), " by ", b.sizes(), " does not give ", out.sizes());
  if (!out.is_cpu()) return multiply_on_gpu(a, b, out, add);
  if (out.numel() == 0) return;
  // Split by rows first, because the next operation is also split by rows. Then split by columns,
  // to get enough tasks and to keep a wide matmul's tasks short.
  constexpr auto kPanel = static_cast<int64_t>(kernels::kPanelWidth);
  const int64_t panels = (columns + kPanel - 1) / kPanel;
  // The cost of one row of one panel.
  const int64_t cost = depth * std::clamp<int64_t>(columns, 16, kPanel);
  const ParallelRows down(rows, panels * cost / kProductsPerElement + 1, row_shares(rows));
  const int64_t wanted = wanted_shares();
  const ParallelRows across(
      panels, down[0].end * cost / kProductsPerElement,
      wanted == 1 ? 1 : std::max(wanted / down.size(), panels / kFewestPanels));
  std::vector<Task> tasks;
  for (int64_t i = 0; i < down.size(); ++i) {
    const kernels::Product product{.a = strided(a).from(down[i].begin, 0),
                                   .b = strided(b),
                                   .depth = static_cast<size_t>(depth),
                                   .out = down[i].out(out),
                                   .add = add};
    for (int64_t j = 0; j < across.size(); ++j) {
      tasks.push_back(products_task({product}, b, across[j].begin * kPanel,
                                    std::min(across[j].end * kPanel, columns)));
    }
  }
  run_side_by_side(std::move(tasks));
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
    return products_task(std::move(parts), b, 0, columns);
  };
  const int64_t cost = depth * columns / kProductsPerElement + 1;
  if (row_shares(rows) == wanted_shares()) {
    ParallelRows(rows, count * cost, wanted_shares()).run([&](RowRange some) {
      return task_for({0, count}, some);
    });
  } else {
    ParallelRows(count, rows * cost).run([&](RowRange some) { return task_for(some, {0, rows}); });
  }
}

}  // namespace reverie::nn

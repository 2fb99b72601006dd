#include "nn/runtime/shares.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "nn/runtime/threads.h"

namespace reverie::nn {
namespace {

// Share sizes, in elements. A smaller share is not worth a task, and a larger one does not stay in
// cache for the next operation.
constexpr int64_t kSmallestShare = 8192;
constexpr int64_t kLargestShare = 131072;

}  // namespace

Extent extent_of(const Tensor& x, bool is_written) {
  int64_t last = 0;
  for (int64_t axis = 0; axis < x.dim(); ++axis) last += (x.size(axis) - 1) * x.stride(axis);
  const auto* const begin = static_cast<const std::byte*>(x.const_data_ptr());
  return {.begin = begin,
          .end = begin + (x.numel() == 0 ? 0 : last + 1) * x.element_size(),
          .is_written = is_written};
}

void run_side_by_side(std::vector<Task> tasks) {
  std::atomic<size_t> next = 0;
  on_kernel_threads(std::ssize(tasks), [&] {
    for (size_t i = next++; i < tasks.size(); i = next++) tasks[i].work();
  });
  if (is_capturing()) add_to_capture(std::move(tasks));
}

int64_t wanted_shares() { return kernel_threads() == 1 ? 1 : 2 * kernel_threads(); }

// The number of shares is a power of two, so that consecutive operations' shares line up.
ParallelRows::ParallelRows(int64_t count, int64_t cost, int64_t most) : count_(count) {
  const int64_t elements = count * cost;
  const int64_t best =
      std::max(std::min(elements / kSmallestShare, wanted_shares()), elements / kLargestShare);
  size_ = static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(1, std::min({best, count, most})))));
}

Tensor ParallelRows::new_parts(int64_t count) const {
  return at::empty({size_, count + 32}, at::kFloat);  // Padded so that no cache line is shared.
}

Task ParallelRows::after_clearing(kernels::Out sums, Task adding) {
  adding.work = [sums, add = std::move(adding.work)] {
    std::fill_n(sums.data, sums.width, 0.0F);
    add();
  };
  adding.extents.push_back(extent_of(sums));
  return adding;
}

Tensor ParallelRows::total(const Tensor& parts, int64_t count) {
  if (parts.size(0) == 1) return parts.as_strided({count}, {1});
  const auto add_up = [](kernels::In rows, int64_t first, kernels::Out sums) {
    std::copy_n(rows[0] + first, sums.count, sums.data);
    for (size_t i = 1; i < rows.count; ++i) {
      const float* const part = rows[i] + first;
#pragma omp simd
      for (size_t j = 0; j < sums.count; ++j) sums.data[j] += part[j];
    }
  };
  const Tensor sums = at::empty({count}, at::kFloat);
  ParallelRows(count, parts.size(0)).run([&](RowRange some) {
    return task(add_up, RowRange{0, parts.size(0)}.in(parts), some.begin,
                some.of(sums.data_ptr<float>(), 1));
  });
  return sums;
}

}  // namespace reverie::nn

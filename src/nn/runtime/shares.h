#pragma once

#include <vector>

#include "kernels/rows.h"
#include "nn/runtime/capture.h"
#include "nn/runtime/task_graph.h"
#include "nn/tensor.h"

/// Splits a kernel's work into tasks, each of which declares the memory that it touches. A *share*
/// is the range of rows that one task handles.
namespace reverie::nn {

/// Returns the memory from a tensor's first value to its last.
Extent extent_of(const Tensor& x, bool is_written);

template <class T>
Extent extent_of(kernels::Rows<T> rows) {
  return {.begin = rows.data, .end = rows[rows.count], .is_written = !std::is_const_v<T>};
}

/// An argument of a kernel, with the memory that it points to.
template <class T, size_t Count = 1>
struct Pointing {
  T value;
  std::array<Extent, Count> extents;

  operator T() const { return value; }  // NOLINT(google-explicit-constructor)
};

template <class T>
Pointing<T*> pointer_to(kernels::Rows<T> rows) {
  return {.value = rows.data, .extents = {extent_of(rows)}};
}

/// Returns a kernel argument that reads all of a contiguous tensor.
template <class T = float>
Pointing<const T*> reading(const Tensor& x) {
  return {.value = x.const_data_ptr<T>(), .extents = {extent_of(x, /*is_written=*/false)}};
}

/// Returns a task that calls `kernel` with the arguments. Each argument must be a number, Rows or
/// Pointing, so that the task knows which memory it touches. A lambda `kernel` may capture other
/// values if they point to no memory.
Task task(auto kernel, auto... arguments) {
  Task made{.work = [=] { kernel(arguments...); }};
  const auto note = [&]<class T>(const T& argument) {
    if constexpr (requires { argument.extents; }) {
      made.extents.insert(made.extents.end(), argument.extents.begin(), argument.extents.end());
    } else if constexpr (!std::is_arithmetic_v<T>) {
      made.extents.push_back(extent_of(argument));
    }
  };
  if (is_capturing()) (note(arguments), ...);
  return made;
}

/// Runs the tasks in parallel now, and adds them to the active capture if there is one.
void run_side_by_side(std::vector<Task> tasks);

/// Rows [begin, end) of a contiguous tensor, whose last axis is the width.
struct RowRange {
  int64_t begin;
  int64_t end;
  int64_t share = 0;

  template <class T = float>
  kernels::Rows<T> out(const Tensor& x) const {
    return of(static_cast<T*>(x.data_ptr()), x.size(-1));
  }
  template <class T = float>
  kernels::Rows<const T> in(const Tensor& x) const {
    return of(static_cast<const T*>(x.const_data_ptr()), x.size(-1));
  }

  /// `each_out` and `each_in` take a tensor with one value for each row.
  template <class T = float>
  Pointing<T*> each_out(const Tensor& x) const {
    return pointer_to(of(x.data_ptr<T>(), 1));
  }
  Pointing<const float*> each_in(const Tensor& x) const {
    return pointer_to(of(x.const_data_ptr<float>(), 1));
  }

  template <class T>
  kernels::Rows<T> of(T* data, int64_t width) const {
    return {.data = data + begin * width,
            .count = static_cast<size_t>(end - begin),
            .width = static_cast<size_t>(width)};
  }
};

inline int64_t row_count(const Tensor& x) { return x.numel() / x.size(-1); }

/// Returns how many tasks keep all threads busy, even if some threads are slower than others.
int64_t wanted_shares();

/// Splits `count` rows into as many shares as are worthwhile, up to `most`. A row takes about as
/// long as `cost` elementwise values. The shares depend only on the arguments and the thread count.
class ParallelRows {
 public:
  ParallelRows(int64_t count, int64_t cost, int64_t most = INT64_MAX);
  /// Splits the rows of `x`.
  explicit ParallelRows(const Tensor& x) : ParallelRows(row_count(x), x.size(-1)) {}

  int64_t size() const { return size_; }
  RowRange operator[](int64_t i) const {
    return {.begin = count_ * i / size_, .end = count_ * (i + 1) / size_, .share = i};
  }

  /// Runs the Task that `task_for(rows)` returns for each share.
  void run(const auto& task_for) const {
    std::vector<Task> tasks(size_);
    for (int64_t i = 0; i < size_; ++i) tasks[i] = task_for((*this)[i]);
    run_side_by_side(std::move(tasks));
  }

  /// Runs the Task that `task_for(rows, sums)` returns for each share. Each task adds to its own
  /// `count` sums. Returns the totals over all shares.
  Tensor sum(int64_t count, const auto& task_for) const {
    const Tensor parts = new_parts(count);
    run([&](RowRange rows) {
      kernels::Out own = RowRange{rows.share, rows.share + 1}.out(parts);
      own.width = count;
      return after_clearing(own, task_for(rows, own));
    });
    return total(parts, count);
  }

 private:
  Tensor new_parts(int64_t count) const;
  static Task after_clearing(kernels::Out sums, Task adding);
  static Tensor total(const Tensor& parts, int64_t count);

  int64_t count_;
  int64_t size_;
};

}  // namespace reverie::nn

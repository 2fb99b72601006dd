#pragma once

#include <functional>
#include <vector>

#include "kernels/rows.h"
#include "nn/runtime/capture.h"
#include "nn/runtime/compute.h"
#include "nn/tensor.h"

/// What the fused operations share: the way from tensors to kernels, and back into autograd.
namespace reverie::nn {

/// Whether an operation on `x` takes the CPU's fused form.
inline bool fuses(const Tensor& x) {
  return current_kernels() != Kernels::kPlain && x.is_cpu() && x.scalar_type() == at::kFloat;
}

/// A tensor's values, contiguous and with no tie to the autograd graph.
inline Tensor data_of(const Tensor& x) { return x.tensor_data().contiguous(); }

/// Rows [begin, end) of a contiguous tensor, whose last axis is the width.
struct RowRange {
  int64_t begin;
  int64_t end;
  int64_t share = 0;

  template <class T = float>
  kernels::Rows<T> out(const Tensor& x) const {
    const int64_t width = x.size(-1);
    return {.data = static_cast<T*>(x.data_ptr()) + begin * width,
            .count = static_cast<size_t>(end - begin),
            .width = static_cast<size_t>(width)};
  }
  template <class T = float>
  kernels::Rows<const T> in(const Tensor& x) const {
    const auto [data, count, width] = out<T>(x);
    return {.data = data, .count = count, .width = width};
  }
};

inline int64_t row_count(const Tensor& x) { return x.numel() / x.size(-1); }

/// Shares `count` rows, each of about `cost` elements' work, among as many threads as pay off.
/// The shares depend only on the arguments and the thread count.
class ParallelRows {
 public:
  ParallelRows(int64_t count, int64_t cost);
  /// The rows of `x`.
  explicit ParallelRows(const Tensor& x) : ParallelRows(row_count(x), x.size(-1)) {}
  /// For work that one thread does.
  static ParallelRows one() { return {1, 1}; }

  int64_t size() const { return size_; }

  /// `task_for(rows)` returns a share's Task, which a capture may keep.
  void run(const auto& task_for) const {
    each([&](RowRange rows) { task_for(rows)(); });
    if (!is_capturing()) return;
    std::vector<Task> tasks(size_);
    for (int64_t i = 0; i < size_; ++i) tasks[i] = task_for(share(i));
    add_to_capture(std::move(tasks));
  }

 private:
  RowRange share(int64_t i) const {
    return {.begin = count_ * i / size_, .end = count_ * (i + 1) / size_, .share = i};
  }
  void each(c10::function_ref<void(RowRange)> work) const;

  int64_t count_;
  int64_t size_;
};

/// From the output's gradient, gives each input's. Those that are not `needed`, or zero, may be
/// left undefined. It must hold tensors only as `data_of` returns them.
using Backward =
    std::function<std::vector<Tensor>(const Tensor& gradient, const std::vector<bool>& needed)>;

/// Returns `output`, tied into the graph as a function of `inputs`.
Tensor with_gradient(const Tensor& output, at::TensorList inputs, Backward backward);

/// The same for several outputs. Their gradients come as they are: perhaps not contiguous, and some
/// undefined. Inputs may be undefined too.
using JointBackward = std::function<std::vector<Tensor>(const std::vector<Tensor>& gradients,
                                                        const std::vector<bool>& needed)>;
std::vector<Tensor> with_gradients(at::TensorList outputs, at::TensorList inputs,
                                   JointBackward backward);

/// As `with_gradient`, but `backward` runs even if no gradient reaches the output.
Tensor with_final_gradient(const Tensor& output, const Tensor& input, Backward backward);

}  // namespace reverie::nn

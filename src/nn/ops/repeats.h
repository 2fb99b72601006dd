#pragma once

#include "kernels/cuda/matrix.h"
#include "nn/module.h"
#include "nn/ops/term.h"

namespace reverie::nn {

/// The state that all uses of one parameter in one autograd graph share. Each use leaves its part
/// of the gradient here, and the parts are summed in float32 after the last use.
class Repeats {
 public:
  explicit Repeats(Tensor values) : values_(std::move(values)) {}

  /// Returns the parameter's values in the current precision.
  const Tensor& narrowed();
  /// Returns a transposed copy of the term's rows of the weight, which a CPU multiplies faster.
  const Tensor& transposed(const Term& term);

  /// Adds one use's part of a matrix's gradient. The parts are kept for one tall matmul at the end,
  /// except that a CPU multiplies a part at once if it has enough rows.
  void add(const Term& term, const Tensor& dy);
  /// Adds one use's part of a bias's gradient, which is the sum of the rows of `dy`.
  void add_rows(const Tensor& dy) { waiting_rows_.push_back(dy); }
  /// Returns the buffer to which a CUDA kernel adds its part of a vector's gradient.
  kernels::cuda::Sums sums(const kernels::cuda::Grid& grid);

  /// Returns the sum of all the parts and clears them. The result is undefined if there are none.
  Tensor take_gradient();

 private:
  using Rows = std::pair<int64_t, int64_t>;  // The first row and the number of rows.
  struct Waiting {
    std::vector<Tensor> x;
    std::vector<Tensor> dy;
    int64_t groups = 1;
  };

  Tensor values_;
  Tensor narrowed_;
  std::map<Rows, Tensor> transposed_;

  Tensor gradient_;
  std::map<Rows, Waiting> waiting_;
  std::vector<Tensor> waiting_rows_;
  std::map<int, Tensor> sums_;  // Keyed by the grid's number of teams.
};

}  // namespace reverie::nn

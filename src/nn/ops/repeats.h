#pragma once

#include "kernels/cuda/matrix.h"
#include "nn/module.h"
#include "nn/ops/term.h"

namespace reverie::nn {

/// What the uses of one parameter in one graph share. Each leaves its part of the gradient here,
/// and the parts are summed in float32 once all have come.
class Repeats {
 public:
  explicit Repeats(Tensor values) : values_(std::move(values)) {}

  /// In the current precision.
  const Tensor& narrowed();
  /// The term's rows of a weight, transposed in memory, which a CPU multiplies by faster.
  const Tensor& transposed(const Term& term);

  /// A weight's part. Uses wait to form one tall product, unless they are tall enough for a CPU.
  void add(const Term& term, const Tensor& dy);
  /// A bias's part: the sum of the rows.
  void add_rows(const Tensor& dy) { waiting_rows_.push_back(dy); }
  /// Where a CUDA kernel adds a vector's part.
  kernels::cuda::Sums sums(const kernels::cuda::Grid& grid);

  /// Of all the parts; undefined if there are none.
  Tensor take_gradient();

 private:
  using Rows = std::pair<int64_t, int64_t>;  // The first, and how many.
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
  std::map<int, Tensor> sums_;  // By their number of teams.
};

}  // namespace reverie::nn

#pragma once

#include "nn/module.h"
#include "nn/ops/categorical.h"

namespace reverie::nn {

/// Resets the rows of a recurrent state (h, z) in which a new episode begins.
class Restart {
 public:
  /// The state before an episode, in one row. Only `h` takes a gradient.
  Restart(const Tensor& h, OneHot z);

  /// The start in the rows that `first`, [N] bool, marks, and the state in the others. The state
  /// may have one row for all.
  std::pair<Tensor, OneHot> operator()(const Tensor& first, const Tensor& h, const OneHot& z) const;

 private:
  std::pair<Tensor, OneHot> plain(const Tensor& first, const Tensor& h, const OneHot& z) const;
  std::pair<Tensor, OneHot> launch(const Tensor& first, const Tensor& h, const OneHot& z) const;

  Weight h_;
  OneHot z_;
};

}  // namespace reverie::nn

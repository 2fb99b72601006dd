#pragma once

#include "nn/module.h"
#include "nn/ops/categorical.h"

namespace reverie::nn {

/// Resets the rows of a recurrent state (h, z) in which a new episode begins.
class Restart {
 public:
  /// `h` and `z` are the initial state of an episode, as one row. Only `h` gets a gradient.
  Restart(const Tensor& h, OneHot z);

  /// Returns the initial state in the rows where `first`, [N] bool, is set, and (h, z) in the other
  /// rows. If (h, z) has one row, that row is broadcast.
  std::pair<Tensor, OneHot> operator()(const Tensor& first, const Tensor& h, const OneHot& z) const;

 private:
  std::pair<Tensor, OneHot> plain(const Tensor& first, const Tensor& h, const OneHot& z) const;
  std::pair<Tensor, OneHot> launch(const Tensor& first, const Tensor& h, const OneHot& z) const;

  Weight h_;
  OneHot z_;
};

}  // namespace reverie::nn

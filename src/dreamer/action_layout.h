#pragma once

#include "core/space.h"
#include "nn/tensor.h"

namespace reverie::dreamer {

using nn::Tensor;

/// The networks see an action as one vector: each discrete field one-hot, then all the continuous
/// values. The one-hot entries are the action's *choices*, which a mask may rule out.
class ActionLayout {
 public:
  explicit ActionLayout(Space space);

  /// Of each discrete field.
  const Shape& classes() const { return classes_; }
  int64_t choices() const { return choices_; }
  int64_t values() const { return values_; }
  int64_t width() const { return choices_ + values_; }

  /// Cuts [..., choices or more] into each discrete field's part.
  std::vector<Tensor> split(const Tensor& x) const;

  Tensor to_vector(const Arrays& actions) const;
  Arrays from_vector(const Tensor& actions) const;

  /// The choices whose `scores`, [N, choices], are positive, and always each field's best.
  Tensor legal(const Tensor& scores) const;
  /// A uniformly random legal action, from `uniform`, [N, width]. `mask` may be undefined.
  Tensor random(const Tensor& uniform, const Tensor& mask) const;

 private:
  /// Each field's highest score, one-hot.
  Tensor best(const Tensor& scores) const;

  Space space_;
  Shape classes_;
  int64_t choices_ = 0;
  int64_t values_ = 0;
};

/// An action as the dynamics take it: one beyond ±1 is scaled back, and keeps a gradient.
inline Tensor within_bounds(const Tensor& action) {
  return action / action.detach().abs().clamp_min(1);
}

}  // namespace reverie::dreamer

#pragma once

#include "nn/tensor.h"
#include "spaces/space.h"

namespace reverie::nn {

/// The networks see an action as one vector: each discrete field one-hot, then all the continuous
/// values. The one-hot entries are the action's *choices*, which a mask may rule out.
class ActionLayout {
 public:
  ActionLayout() = default;
  explicit ActionLayout(Space space);

  /// Of each discrete field.
  const Shape& classes() const { return classes_; }
  int64_t choices() const { return choices_; }
  int64_t values() const { return values_; }
  int64_t width() const { return choices_ + values_; }

  /// Cuts [..., choices or more] into each discrete field's part.
  std::vector<Tensor> split(const Tensor& x) const;
  /// The same for [N, choices or more], with -∞ where `mask`, if it is defined, rules a choice out.
  std::vector<Tensor> split(const Tensor& scores, const Tensor& mask) const;

  Tensor to_vector(const Arrays& actions) const;
  Arrays from_vector(const Tensor& actions) const;

  /// Each field's highest score, one-hot.
  Tensor best(const Tensor& scores) const;
  /// The choices whose `scores`, [N, choices], are positive, and always each field's best.
  Tensor legal(const Tensor& scores) const;
  /// A uniformly random legal action, from `uniform`, [N, width]. `mask` may be undefined.
  Tensor random(const Tensor& uniform, const Tensor& mask) const;

 private:
  Space space_;
  Shape classes_;
  int64_t choices_ = 0;
  int64_t values_ = 0;
};

/// One field's mask, or all its choices if it allows none, as an episode's last often does.
inline Tensor never_empty(const Tensor& mask) { return mask | ~mask.any(-1, /*keepdim=*/true); }

}  // namespace reverie::nn

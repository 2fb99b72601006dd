#pragma once

#include "nn/tensor.h"
#include "spaces/space.h"

namespace reverie::nn {

/// The networks see an action as one vector: a one-hot vector for each discrete field, then all the
/// continuous values. The one-hot entries are called *choices*. An action mask can forbid choices.
class ActionLayout {
 public:
  ActionLayout() = default;
  explicit ActionLayout(Space space);

  /// Returns the number of choices in each discrete field.
  const Shape& classes() const { return classes_; }
  int64_t choices() const { return choices_; }
  int64_t values() const { return values_; }
  int64_t width() const { return choices_ + values_; }

  /// Splits `x`, [..., choices or more], into one part for each discrete field.
  std::vector<Tensor> split(const Tensor& x) const;
  /// Splits `scores`, [N, choices or more], likewise, and sets the forbidden choices to -∞. `mask`
  /// may be undefined.
  std::vector<Tensor> split(const Tensor& scores, const Tensor& mask) const;

  Tensor to_vector(const Arrays& actions) const;
  Arrays from_vector(const Tensor& actions) const;

  /// Returns the one-hot choice with the highest score in each field.
  Tensor best(const Tensor& scores) const;
  /// Returns a mask of the choices whose `scores`, [N, choices], are positive. Each field's best
  /// choice is always allowed.
  Tensor legal(const Tensor& scores) const;
  /// Returns a uniformly random legal action, using the noise in `uniform`, [N, width]. `mask` may
  /// be undefined.
  Tensor random(const Tensor& uniform, const Tensor& mask) const;

 private:
  Space space_;
  Shape classes_;
  int64_t choices_ = 0;
  int64_t values_ = 0;
};

/// Returns one field's mask, but allows every choice where the mask allows none. The last mask of
/// an episode often allows none.
inline Tensor never_empty(const Tensor& mask) { return mask | ~mask.any(-1, /*keepdim=*/true); }

}  // namespace reverie::nn

#pragma once

#include "agents/dreamer/state.h"

namespace reverie::dreamer {

/// Q(s, a), for an agent that does not dream. It has two heads, whose difference shows where it is
/// unsure. They predict standardised returns, so the rewards' units do not matter.
struct ActionCritic {
  ActionCritic() = default;
  ActionCritic(nn::MlpShape shape, int64_t action_width, nn::Initializer& init);

  /// [N]: the return to expect, by the slow heads: from their mean at a `caution` of 0 to the
  /// lower of the two at 1.
  Tensor value(const Tensor& features, const Tensor& action, double caution) const;

  /// Moves the mean and the deviation that share of the way to those of the returns that `counts`
  /// marks with 1, and gives them standardised. The heads are rescaled so that what they predict
  /// stays the same (PopArt: van Hasselt et al., 2016).
  Tensor standardize(const Tensor& returns, const Tensor& counts, double share) const;

  void parts(auto&& part) {
    part("heads", heads);
    part("slow_heads", slow_heads);
    part("mean", mean);
    part("deviation", deviation);
  }

  std::vector<nn::Head> heads;
  std::vector<nn::Head> slow_heads;  // Their moving averages.
  Tensor mean;
  Tensor deviation;
};

/// [N], by one of its heads, and so standardised.
Tensor action_value(const nn::Head& head, const nn::Input& features, const Tensor& action);

/// [N, choices]: the same, had each choice in turn been made in its field of `action`.
Tensor choice_values(const nn::Head& head, const Tensor& features, const Tensor& action,
                     const ActionLayout& layout);

}  // namespace reverie::dreamer

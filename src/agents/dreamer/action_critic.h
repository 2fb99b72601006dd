#pragma once

#include "agents/dreamer/state.h"

namespace reverie::dreamer {

/// The critic Q(s, a) of an agent without imagination. It has two heads, whose difference measures
/// its uncertainty. The heads predict standardised returns, so the scale of the rewards does not
/// matter.
struct ActionCritic {
  ActionCritic() = default;
  ActionCritic(nn::MlpShape shape, int64_t action_width, nn::Initializer& init);

  /// Returns the expected return, [N], according to the slow heads. A `caution` of 0 gives the mean
  /// of the two heads, and a `caution` of 1 gives the lower one.
  Tensor value(const Tensor& features, const Tensor& action, double caution) const;

  /// Updates the running mean and standard deviation at the rate `share`, and returns the
  /// standardised `returns`. Only the returns whose `counts` entry is 1 enter the statistics. The
  /// heads are rescaled so that their predictions do not change (PopArt: van Hasselt et al., 2016).
  Tensor standardize(const Tensor& returns, const Tensor& counts, double share) const;

  void parts(auto&& part) {
    part("heads", heads);
    part("slow_heads", slow_heads);
    part("mean", mean);
    part("deviation", deviation);
  }

  std::vector<nn::Head> heads;
  std::vector<nn::Head> slow_heads;  // Moving averages of `heads`.
  Tensor mean;
  Tensor deviation;
};

/// Returns one head's standardised Q-value, [N].
Tensor action_value(const nn::Head& head, const nn::Input& features, const Tensor& action);

/// Returns one head's standardised Q-value for every discrete choice, [N, choices]. Each choice in
/// turn replaces its own field of `action`, and the other fields stay as they are.
Tensor choice_values(const nn::Head& head, const Tensor& features, const Tensor& action,
                     const ActionLayout& layout);

}  // namespace reverie::dreamer

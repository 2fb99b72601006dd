#pragma once

#include "agents/cloning/layers.h"
#include "nn/optimizer.h"

namespace reverie::cloning {

/// V(s) and two Q(s, a), where a is a whole chunk. They share nothing with the policy.
struct Critics {
  Critics(const Spaces& spaces, const CloningConfig& config, nn::Initializer init);

  void parts(auto&& part) {
    encoder.parts(part);
    part("v", v);
    part("q", q);
  }

  Encoder encoder;
  Perceptron v;
  std::vector<Perceptron> q;
};

/// Implicit Q-learning (Kostrikov et al., 2022) weights each action by how much better it is than
/// the good ones that were recorded in like states. It never asks about an action outside the data,
/// and can join the good parts of poor episodes.
class Iql {
 public:
  Iql(const Spaces& spaces, const Config& config);

  /// Sets the unit of rewards to the size of typical ones, so that `beta` has no unit.
  void calibrate(const Tensor& rewards) const;
  /// One step of the critics. Returns each example's weight, [N], as it was before that step.
  Tensor update(const Examples& examples, nn::NamedTensors& recorded);
  /// The same weights, with no step.
  Tensor weights(const Examples& examples) const;

  nn::Optimizer& optimizer() { return optimizer_; }
  const nn::Optimizer& optimizer() const { return optimizer_; }
  /// Of the critics' memory, after the latest update's rows.
  const Tensor& last_state() const { return last_state_; }
  nn::NamedTensors state() const;

 private:
  Tensor weights_of(const Tensor& advantages) const;
  /// V where each chunk ends. `values` are those of the batch's own slots.
  Tensor next_values(const Outcomes& outcomes, const Tensor& values) const;
  /// The lower of the two slow Qs.
  Tensor slow_q(const nn::Inputs& inputs) const;

  CloningConfig config_;
  Critics critics_;
  std::vector<Perceptron> slow_q_;  // Moving averages.
  nn::Optimizer optimizer_;
  Tensor reward_unit_ = at::full({}, 1, nn::floats());
  Tensor last_state_;
};

}  // namespace reverie::cloning

#pragma once

#include "agents/cloning/layers.h"
#include "nn/optimizer.h"

namespace reverie::cloning {

/// IQL's critics: V(s) and two Q(s, a), where a is a whole chunk of actions. They share no weights
/// with the policy.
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

/// Implicit Q-learning (Kostrikov et al., 2022) weights each recorded action by its advantage over
/// the good actions recorded in similar states. IQL never evaluates an action outside the data, and
/// can combine the good parts of poor episodes.
class Iql {
 public:
  Iql(const Spaces& spaces, const Config& config);

  /// Sets the reward unit to the root mean square of typical rewards, so that `beta` does not
  /// depend on the scale of the rewards.
  void calibrate(const Tensor& rewards) const;
  /// Trains the critics for one step. Returns each example's weight, [N], from before that step.
  Tensor update(const Examples& examples, nn::NamedTensors& recorded);
  /// Returns each example's weight, [N], without training.
  Tensor weights(const Examples& examples) const;

  nn::Optimizer& optimizer() { return optimizer_; }
  const nn::Optimizer& optimizer() const { return optimizer_; }
  /// Returns the critics' memory at the end of each sequence of the latest update.
  const Tensor& last_state() const { return last_state_; }
  nn::NamedTensors state() const;

 private:
  Tensor weights_of(const Tensor& advantages) const;
  /// Returns V at the end of each chunk. `values` holds V at the batch's own steps.
  Tensor next_values(const Outcomes& outcomes, const Tensor& values) const;
  /// Returns the lower of the two slow Q-values.
  Tensor slow_q(const nn::Inputs& inputs) const;

  CloningConfig config_;
  Critics critics_;
  std::vector<Perceptron> slow_q_;  // Moving averages of the two Q networks.
  nn::Optimizer optimizer_;
  Tensor reward_unit_ = at::full({}, 1, nn::floats());
  Tensor last_state_;
};

}  // namespace reverie::cloning

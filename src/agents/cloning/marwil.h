#pragma once

#include "agents/cloning/network.h"

namespace reverie::cloning {

/// MARWIL (Wang et al., 2018) weights each action by how much better than expected the rest of its
/// episode went. This class shares the network's tensors, and needs the network's value head.
class Marwil {
 public:
  Marwil(Network network, CloningConfig config)
      : network_(std::move(network)), config_(std::move(config)) {}

  /// Fits the value's mean and standard deviation to typical returns.
  void calibrate(const Tensor& rewards_to_go, const Tensor& final_discounts) const;

  struct Judgement {
    Tensor weights;  // [N]
    Tensor value_loss;
  };
  Judgement judge(const Outcomes& outcomes, const Tensor& trunk) const;

  const Tensor& squared_advantage() const { return squared_advantage_; }
  nn::NamedTensors state() const;

 private:
  /// Returns the predicted value, as a standardised return.
  Tensor value(const Tensor& trunk) const;
  /// Returns the discounted returns. A truncated episode is bootstrapped with the value of its last
  /// observation.
  Tensor returns(const Outcomes& outcomes) const;

  Network network_;
  CloningConfig config_;
  Tensor return_mean_ = at::zeros({}, nn::floats());
  Tensor return_deviation_ = at::full({}, 1, nn::floats());
  Tensor squared_advantage_ = at::full({}, 1, nn::floats());  // The paper's c², a moving average.
};

}  // namespace reverie::cloning

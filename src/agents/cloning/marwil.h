#pragma once

#include "agents/cloning/network.h"

namespace reverie::cloning {

/// MARWIL (Wang et al., 2018) weights each action by how much better than expected the rest of its
/// episode went. It shares the network's tensors, whose value head it needs.
class Marwil {
 public:
  Marwil(Network network, CloningConfig config)
      : network_(std::move(network)), config_(std::move(config)) {}

  /// Sets the scale of the value from typical returns.
  void calibrate(const Tensor& rewards_to_go, const Tensor& final_discounts) const;

  struct Judgement {
    Tensor weights;  // [N]
    Tensor value_loss;
  };
  Judgement judge(const Outcomes& outcomes, const Tensor& trunk) const;

  const Tensor& squared_advantage() const { return squared_advantage_; }
  nn::NamedTensors state() const;

 private:
  /// In the returns' own deviations from their mean.
  Tensor value(const Tensor& trunk) const;
  /// Past a cut-off, they go on by the value of the last observation.
  Tensor returns(const Outcomes& outcomes) const;

  Network network_;
  CloningConfig config_;
  Tensor return_mean_ = at::zeros({}, nn::floats());
  Tensor return_deviation_ = at::full({}, 1, nn::floats());
  Tensor squared_advantage_ = at::full({}, 1, nn::floats());  // The paper's c², a moving average.
};

}  // namespace reverie::cloning

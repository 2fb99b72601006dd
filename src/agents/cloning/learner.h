#pragma once

#include "agents/cloning/network.h"
#include "nn/optimizer.h"

namespace reverie::cloning {

/// N recorded steps, as the network takes them.
struct Examples {
  nn::Observations observations;
  Tensor actions;  // [N, A]
  // Only for MARWIL; see Batch.
  Tensor returns;  // [N]
  nn::Observations final_observations;
  Tensor final_discounts;  // [N]

  void parts(auto&& part) {
    part("observations", observations);
    part("actions", actions);
    part("returns", returns);
    part("final_observations", final_observations);
    part("final_discounts", final_discounts);
  }
};

/// Behaviour cloning, and MARWIL (Wang et al., 2018), which is cloning with each action weighted by
/// how much better than expected things went after it. It shares the network's tensors.
class Learner {
 public:
  Learner(Network network, const Config& config);

  /// Sets the scale of the value from typical returns.
  void calibrate(const Tensor& rewards_to_go, const Tensor& final_discounts);
  void set_learning_rate(int64_t rows_trained);
  /// Has fixed shapes, and on plain kernels reads no value back to the host.
  void update(const Examples& examples);
  /// The mean negative log-likelihood of the actions, unweighted.
  Tensor imitation_loss(const Examples& examples) const;

  /// Of the latest update.
  Scalars metrics() const;
  int64_t skipped_in_a_row() const { return optimizer_.skipped_in_a_row(); }
  /// What it has learned beside the network's weights.
  nn::NamedTensors state() const;
  nn::NamedTensors optimizer_state() const { return optimizer_.state("policy"); }

 private:
  /// In the returns' own deviations from their mean.
  Tensor value(const Tensor& features) const;
  /// Past a cut-off, they go on by the value of the last observation.
  Tensor returns(const Examples& examples) const;
  Tensor marwil_loss(const Examples& examples, const Tensor& features,
                     const ActionDistribution& policy);

  Network network_;
  CloningConfig config_;
  nn::Optimizer optimizer_;
  Tensor return_mean_ = at::zeros({}, nn::floats());
  Tensor return_deviation_ = at::full({}, 1, nn::floats());
  Tensor squared_advantage_ = at::full({}, 1, nn::floats());  // The paper's c², a moving average.
  nn::NamedTensors recorded_;
};

}  // namespace reverie::cloning

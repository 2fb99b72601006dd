#pragma once

#include "agents/cloning/iql.h"
#include "agents/cloning/marwil.h"

namespace reverie::cloning {

/// Imitates recorded actions: all alike, or with the weights that MARWIL or IQL give them. It
/// shares the network's tensors.
class Learner {
 public:
  Learner(Network network, const Spaces& spaces, const Config& config);

  /// From typical examples.
  void calibrate(const Tensor& actions, const Outcomes& outcomes) const;
  void set_learning_rate(int64_t rows_trained);
  /// Has fixed shapes, and reads no value back to the host.
  void update(const Examples& examples);
  /// The mean of that network's errors: negative log-likelihoods, and a flow's squared ones. Only
  /// IQL's weights apply.
  Tensor imitation_loss(const Network& network, const Examples& examples) const;

  /// Of the latest update.
  Scalars metrics() const;
  /// In which its rows ended: the policy's memory, and beside it the critics'.
  Tensor last_states() const;
  int64_t skipped_in_a_row() const;
  /// What it has learned beside the network's weights.
  nn::NamedTensors state() const;
  nn::NamedTensors optimizer_state() const;

 private:
  Network network_;
  CloningConfig config_;
  nn::Optimizer optimizer_;
  std::optional<Marwil> marwil_;
  std::optional<Iql> iql_;
  Tensor last_state_;
  nn::NamedTensors recorded_;
};

}  // namespace reverie::cloning

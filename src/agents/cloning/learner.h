#pragma once

#include "agents/cloning/iql.h"
#include "agents/cloning/marwil.h"

namespace reverie::cloning {

/// Trains the network to imitate recorded actions. Behaviour cloning weights all actions equally,
/// and MARWIL and IQL weight them by their advantages. The learner shares the network's tensors.
class Learner {
 public:
  Learner(Network network, const Spaces& spaces, const Config& config);

  /// Fits the scales of actions, returns and rewards to typical examples.
  void calibrate(const Tensor& actions, const Outcomes& outcomes) const;
  void set_learning_rate(int64_t rows_trained);
  /// Does one update. All shapes are fixed and no value is read back to the host, so the update can
  /// be captured as a graph.
  void update(const Examples& examples);
  /// Returns the given network's mean imitation error: the negative log-likelihood, plus the
  /// squared error of a flow. IQL's weights apply to the mean, but MARWIL's do not.
  Tensor imitation_loss(const Network& network, const Examples& examples) const;

  /// Returns the metrics of the latest update.
  Scalars metrics() const;
  /// Returns the memory at the end of each sequence of the latest update: the policy's memory,
  /// followed by the memory of IQL's critics.
  Tensor last_states() const;
  int64_t skipped_in_a_row() const;
  /// Returns what MARWIL or IQL has learned in addition to the network's weights.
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

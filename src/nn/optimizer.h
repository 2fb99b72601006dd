#pragma once

#include <optional>
#include <string>

#include "nn/loss_scale.h"

namespace reverie::nn {

struct OptimizerOptions {
  /// Selects LaProp instead of Adam. Adam normalises the running mean of the gradients. LaProp
  /// takes the running mean of the normalised gradients.
  bool laprop = false;
  double epsilon = 1e-8;
  std::optional<double> clip;           // The largest L2 norm of all the gradients together.
  std::optional<double> adaptive_clip;  // The largest ratio of gradient norm to weight norm.
  int64_t warmup_steps = 0;             // Steps over which the learning rate rises from 0.
  bool scales_loss = false;
  double largest_loss_scale = 1e4;
};

/// Adam or LaProp with gradient clipping, applied to the mean of all learners' gradients. The
/// optimiser moves the parameters into one flat buffer, and keeps the gradients and the two moments
/// in three more. A step whose gradient is not finite is skipped and counted.
class Optimizer {
 public:
  Optimizer(NamedTensors parameters, OptimizerOptions options);

  /// Computes the gradients of `loss` for this optimiser's parameters only.
  void backward(const Tensor& loss, bool keep_graph = false);
  void step();
  /// Sets the learning rate. The rate is not an argument of `step`, because a captured graph would
  /// keep its first value for ever.
  void set_learning_rate(double rate) { learning_rate_.fill_(rate); }

  /// Returns the latest step's metrics, under names that start with `prefix`.
  Scalars metrics(const std::string& prefix) const;
  int64_t skipped_in_a_row() const { return skipped_in_a_row_.item<int64_t>(); }
  /// Returns views of the moments and the step counts.
  NamedTensors state(const std::string& prefix) const;

 private:
  /// Returns a view of each parameter's part of a flat buffer.
  NamedTensors split(const Tensor& flat) const;
  void clip_each_tensor(double share) const;
  /// Returns the L2 norms of each parameter's gradient and values, [parameters, 2].
  Tensor norms() const;
  /// Returns the learning rate of the latest step, including warm-up.
  Tensor warmed_rate() const;
  void plain_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);
  void fused_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);
  void cuda_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);

  NamedTensors parameters_;
  OptimizerOptions options_;
  Tensor values_, gradients_, first_moments_, second_moments_;
  Tensor learning_rate_, steps_, skipped_, skipped_in_a_row_, norm_, scale_;  // Scalars.
  Tensor owners_;  // For adaptive clipping on a GPU: the parameter that owns each cache line.
  std::optional<LossScale> loss_scale_;
};

/// Moves each tensor in `averages` a fraction `share` of the way to the tensor of the same name in
/// `latest`.
void move_towards(const NamedTensors& averages, const NamedTensors& latest, double share);

/// Loads optimiser state as `assign` does. The state may come from a run in another precision, so
/// the loss scale may be missing on either side.
void restore_optimizers(NamedTensors state, const Arrays& stored);

}  // namespace reverie::nn

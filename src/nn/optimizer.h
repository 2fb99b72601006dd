#pragma once

#include <optional>
#include <string>

#include "nn/loss_scale.h"

namespace reverie::nn {

struct OptimizerOptions {
  /// Adam divides the mean gradient by its size. LaProp takes the mean of the divided gradients.
  bool laprop = false;
  double epsilon = 1e-8;
  std::optional<double> clip;           // The largest L2 norm of all the gradients together.
  std::optional<double> adaptive_clip;  // The largest of each tensor's, over that of its values.
  int64_t warmup_steps = 0;             // Over which the rate rises from 0.
  bool scales_loss = false;
  double largest_loss_scale = 1e4;
};

/// Adam or LaProp with clipping, on the mean of all learners' gradients. It moves the parameters
/// into one flat buffer, and keeps their gradients and moments in three more. A step whose gradient
/// is not finite is skipped and counted.
class Optimizer {
 public:
  Optimizer(NamedTensors parameters, OptimizerOptions options);

  /// Sets the gradients of this optimiser's parameters, and of no others.
  void backward(const Tensor& loss, bool keep_graph = false);
  void step();
  /// Apart from `step`, since a captured step would keep the number for ever.
  void set_learning_rate(double rate) { learning_rate_.fill_(rate); }

  /// Of the latest step, under names that start with `prefix`.
  Scalars metrics(const std::string& prefix) const;
  int64_t skipped_in_a_row() const { return skipped_in_a_row_.item<int64_t>(); }
  /// Views of the moments and counts.
  NamedTensors state(const std::string& prefix) const;

 private:
  /// Each parameter's stretch of a flat buffer.
  NamedTensors split(const Tensor& flat) const;
  void clip_each_tensor(double share) const;
  /// Of each parameter's gradient and of its values, [parameters, 2].
  Tensor norms() const;
  /// The learning rate of the latest step.
  Tensor warmed_rate() const;
  void plain_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);
  void fused_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);
  void cuda_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);

  NamedTensors parameters_;
  OptimizerOptions options_;
  Tensor values_, gradients_, first_moments_, second_moments_;
  Tensor learning_rate_, steps_, skipped_, skipped_in_a_row_, norm_, scale_;  // Scalars.
  Tensor owners_;  // On a GPU: whose each line of the buffers is, for adaptive clipping.
  std::optional<LossScale> loss_scale_;
};

/// Moves each of `averages` that share of the way to the tensor of its name in `latest`.
void move_towards(const NamedTensors& averages, const NamedTensors& latest, double share);

/// As `assign`, for optimisers' state that may have been stored in another precision.
void restore_optimizers(NamedTensors state, const Arrays& stored);

}  // namespace reverie::nn

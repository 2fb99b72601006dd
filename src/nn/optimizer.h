#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/agent.h"
#include "nn/loss_scale.h"

namespace reverie::nn {

struct AdamOptions {
  double epsilon = 1e-8;
  std::optional<double> clip;  // The largest L2 norm of all the gradients together.
  bool scales_loss = false;
};

/// Adam with clipping, on the mean of all learners' gradients. It moves the parameters into one
/// flat buffer, and keeps their gradients and moments in three more. A step whose gradient is not
/// finite is skipped and counted.
class Optimizer {
 public:
  Optimizer(NamedTensors parameters, AdamOptions options);

  /// Sets the gradients of this optimiser's parameters, and of no others.
  void differentiate(const Tensor& loss, bool keep_graph = false);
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
  void plain_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);
  void fused_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction);

  NamedTensors parameters_;
  AdamOptions options_;
  Tensor values_, gradients_, first_moments_, second_moments_;
  Tensor learning_rate_, steps_, skipped_, skipped_in_a_row_, norm_, scale_;  // Scalars.
  std::optional<LossScale> loss_scale_;
};

/// As `assign`, for optimisers' state that may have been stored in another precision.
void restore_optimizers(NamedTensors state, const Arrays& stored);

}  // namespace reverie::nn

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/agent.h"
#include "nn/tensor.h"

namespace reverie::nn {

struct AdamOptions {
  double epsilon = 1e-8;
  std::optional<double> clip;  // The largest L2 norm of all the gradients together.
};

/// Adam with clipping. It moves the parameters into one flat buffer, and keeps their gradients
/// and moments in three more. A step whose gradient is not finite is skipped and counted.
class Optimizer {
 public:
  Optimizer(NamedTensors parameters, AdamOptions options);

  /// Sets the gradients of this optimiser's parameters, and of no others.
  void differentiate(const Tensor& loss, bool keep_graph = false);
  void step(double learning_rate);

  /// Of the latest step, under names that start with `prefix`.
  Scalars metrics(const std::string& prefix) const;
  int64_t skipped_steps() const { return skipped_.item<int64_t>(); }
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
  Tensor learning_rate_, steps_, skipped_, norm_, scale_;  // Scalars.
};

}  // namespace reverie::nn

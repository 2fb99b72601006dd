#pragma once

#include "core/experience.h"
#include "dreamer/learner.h"

namespace reverie::dreamer {

/// Turns arrays and seeds into the tensors that the networks take, and actions back into arrays.
class Translator {
 public:
  Translator(const Spaces& spaces, const Config& config);

  ObservationScale& scale() { return scale_; }
  const ObservationScale& scale() const { return scale_; }
  const Field& action_field() const { return action_; }

  Tensor observations(const Arrays& arrays) const;
  Sequences sequences(const Batch& batch) const;
  /// [N, A] as the batch holds them: one-hot, or not yet bounded.
  Tensor actions(const Arrays& arrays) const;
  Arrays to_arrays(const Tensor& actions) const;

  /// Both [steps, rows, ...].
  Tensor latent_noise(uint64_t seed, int64_t steps, int64_t rows) const;
  Tensor action_noise(uint64_t seed, int64_t steps, int64_t rows) const;
  UpdateNoise update_noise(uint64_t seed, const Batch& batch, int64_t horizon) const;

 private:
  ObservationScale scale_;
  Field action_;
  std::string action_key_;
  int64_t categoricals_;
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/dreamer/learner.h"
#include "spaces/batch.h"

namespace reverie::dreamer {

/// Turns arrays and seeds into the tensors that the networks take.
class Preprocessor {
 public:
  Preprocessor(const Spaces& spaces, const Config& config);

  nn::ObservationScale& scale() { return scale_; }
  const nn::ObservationScale& scale() const { return scale_; }
  const ActionLayout& actions() const { return actions_; }

  Sequences sequences(const Batch& batch) const;
  /// Returns the sequences without their observations.
  Sequences unseen_sequences(const Batch& batch) const;

  /// These two return the noise that samples latents and actions, as [steps, rows, ...].
  Tensor latent_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t first_row = 0) const;
  Tensor action_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t first_row = 0) const;
  /// Returns the noise for one update. Each sequence gets the noise that it would get in the whole
  /// batch, however the batch is split among learners.
  Noise update_noise(const Batch& batch, int64_t learner, uint64_t seed, int64_t horizon) const;

 private:
  nn::ObservationScale scale_;
  ActionLayout actions_;
  int64_t categoricals_;
  bool is_curious_;
};

}  // namespace reverie::dreamer

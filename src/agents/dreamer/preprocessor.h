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
  /// The same without the observations.
  Sequences unseen_sequences(const Batch& batch) const;

  /// Both [steps, rows, ...].
  Tensor latent_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t first_row = 0) const;
  Tensor action_noise(uint64_t seed, int64_t steps, int64_t rows, int64_t first_row = 0) const;
  /// A learner's share gets the noise that its rows would get in the whole batch.
  Noise update_noise(const Batch& batch, int64_t learner, uint64_t seed, int64_t horizon) const;

 private:
  nn::ObservationScale scale_;
  ActionLayout actions_;
  int64_t categoricals_;
  bool is_curious_;
};

}  // namespace reverie::dreamer

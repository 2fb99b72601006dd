#pragma once

#include "agents/dreamer/state.h"

namespace reverie::dreamer {

/// Takes the place of the image decoders, as in R2-Dreamer (Morihira et al., 2026): a state must
/// predict its images' embedding, and not their pixels.
struct Projector {
  Projector(int64_t features, int64_t image_width, nn::Initializer& init);

  /// One number for the whole batch. `embeddings` are the encoder's, which end with the images'.
  Tensor loss(const nn::Inputs& features, const Tensor& embeddings) const;
  /// Its weight among the world model's losses.
  double scale() const;

  void parts(auto&& part) { part("weight", weight); }

  nn::Weight weight;
};

/// Barlow Twins (Zbontar et al., 2021): over the rows of both [N, E], each column of `predicted`
/// should correlate with the same column of `target`, and with no other.
Tensor barlow_loss(const Tensor& predicted, const Tensor& target);

}  // namespace reverie::dreamer

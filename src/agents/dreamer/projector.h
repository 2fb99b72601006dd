#pragma once

#include "agents/dreamer/state.h"

namespace reverie::dreamer {

/// Replaces the image decoders, as in R2-Dreamer (Morihira et al., 2026). A state is trained to
/// predict the embedding of its images instead of their pixels.
struct Projector {
  Projector(int64_t features, int64_t image_width, nn::Initializer& init);

  /// Returns one scalar loss for the whole batch. `embeddings` is the encoder's output, whose last
  /// columns come from the images.
  Tensor loss(const nn::Inputs& features, const Tensor& embeddings) const;
  /// Returns the weight of this loss in the world model's total loss.
  double scale() const;

  void parts(auto&& part) { part("weight", weight); }

  nn::Weight weight;
};

/// Returns the Barlow Twins loss (Zbontar et al., 2021) of two [N, E] matrices. The loss is low
/// when each column of `predicted` correlates with the same column of `target`, and with no other.
Tensor barlow_loss(const Tensor& predicted, const Tensor& target);

}  // namespace reverie::dreamer

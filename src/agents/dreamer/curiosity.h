#pragma once

#include "agents/dreamer/world_model.h"

namespace reverie::dreamer {

/// Networks that each guess the next latent from a state and an action. They come to agree where
/// there has been experience, so their disagreement marks what is new (Sekar et al., 2020).
struct Ensemble {
  Ensemble() = default;
  Ensemble(int64_t action_width, const ModelSize& size, nn::Initializer& init);

  /// The members' standard deviation, averaged over the latent: [N].
  Tensor disagreement(const State& state, const Tensor& action) const;

  /// The members' summed squared errors, as a mean over the replayed steps that stay within an
  /// episode. `posterior` is [T·B]; `actions` and `first` are as Sequences has them.
  Tensor loss(const State& posterior, const Tensor& actions, const Tensor& first) const;

  void parts(auto&& part) { part("members", members); }

  Shape latent_shape;  // [K, C]
  std::vector<nn::Head> members;

 private:
  /// Probabilities, [members, N, K·C].
  Tensor guess(const State& state, const Tensor& action) const;
};

/// Centred, so that curiosity does not pay for merely staying alive.
Tensor curiosity_bonus(const Tensor& disagreement, double scale);

}  // namespace reverie::dreamer

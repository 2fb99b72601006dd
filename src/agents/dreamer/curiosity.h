#pragma once

#include "agents/dreamer/world_model.h"

namespace reverie::dreamer {

/// An ensemble of networks that each predict the next latent from a state and an action. The
/// members learn to agree on familiar transitions, so their disagreement measures novelty (Sekar et
/// al., 2020).
struct Ensemble {
  Ensemble() = default;
  Ensemble(int64_t action_width, const ModelSize& size, nn::Initializer& init);

  /// Returns the standard deviation of the members' predictions, averaged over the latent: [N].
  Tensor disagreement(const State& state, const Tensor& action) const;

  /// Returns the squared prediction error, summed over the members and averaged over the replayed
  /// transitions that stay within an episode. `posterior` is [T·B]. `actions` and `first` are as in
  /// `Sequences`.
  Tensor loss(const State& posterior, const Tensor& actions, const Tensor& first) const;

  void parts(auto&& part) { part("members", members); }

  Shape latent_shape;  // [K, C]
  std::vector<nn::Head> members;

 private:
  /// Returns each member's predicted probabilities, [members, N, K·C].
  Tensor guess(const State& state, const Tensor& action) const;
};

/// Returns the intrinsic rewards. They are centred on 0, so that curiosity does not reward the
/// agent for merely staying alive.
Tensor curiosity_bonus(const Tensor& disagreement, double scale);

}  // namespace reverie::dreamer

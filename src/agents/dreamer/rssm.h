#pragma once

#include "agents/dreamer/rssm_core.h"

namespace reverie::dreamer {

/// B sequences of T steps for the model to observe.
struct ObserveInputs {
  Tensor embeddings;        // [T·B, E]
  Tensor previous_actions;  // [T, B, A]: the action that led to each observation.
  Tensor first;             // [T, B] bool: where the state and the previous action are reset.
};

/// The recurrent state-space model (RSSM), which is the dynamics of the world model.
///
/// The core computes the next h from the last state and action. The latent z is then sampled from
/// the posterior, which sees h and the observation, or from the prior, which sees only h.
struct Rssm {
  Rssm(int64_t embedding_width, int64_t action_width, const ModelSize& size, nn::Initializer& init);

  /// Returns the initial state of an episode, as one row.
  State start() const;

  /// Returns the posterior states of the T steps that follow `state`, as [T·B]. `uniform`,
  /// [T, B, K], is the noise that samples the latents. If `uniform` is undefined, the most likely
  /// latents are used. If `state` is empty, every sequence must have `first` set at step 0.
  State observe(const std::optional<State>& state, const ObserveInputs& observed,
                const Tensor& uniform) const;

  /// Returns the next state, with its latent sampled from the prior. `uniform` is [N, K].
  State imagine(const State& state, const Tensor& action, const Tensor& uniform) const;

  /// Clips an action to ±1 if the model bounds actions. It clips by rescaling, so that a value out
  /// of range still has a gradient.
  Tensor within_bounds(const Tensor& action) const;

  /// Returns the logits of the prior: [N, D] → [N, K, C].
  Tensor prior_logits(const Tensor& h) const {
    return prior.logits({h}).unflatten(1, latent_shape);
  }

  void parts(auto&& part) {
    std::visit([&](auto& chosen) { chosen.parts(part); }, core);
    part("prior", prior);
    part("posterior", posterior);
  }

  Shape latent_shape;  // [K, C]
  int64_t recurrent_units;
  bool bounds_actions;
  std::variant<DenseCore, BlockCore> core;
  nn::Head prior;
  nn::Head posterior;

 private:
  Tensor embed(const Tensor& action) const;
  Tensor advance(const State& state, const Tensor& embedded_action) const;
};

}  // namespace reverie::dreamer

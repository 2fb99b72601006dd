#pragma once

#include "agents/dreamer/rssm_core.h"

namespace reverie::dreamer {

/// T steps of B rows for the model to observe.
struct ObserveInputs {
  Tensor embeddings;        // [T·B, E]
  Tensor previous_actions;  // [T, B, A]: the action that led to each observation.
  Tensor first;             // [T, B] bool: where the state and the action start afresh.
};

/// The recurrent state-space model.
struct Rssm {
  Rssm(int64_t embedding_width, int64_t action_width, const ModelSize& size, nn::Initializer& init);

  /// The state before an episode, in one row.
  State start() const;

  /// The T posterior states that follow `state`, joined time-major. `uniform` is [T, B, K];
  /// undefined, it gives the likeliest latents. Without a state, every row must start `first`.
  State observe(const std::optional<State>& state, const ObserveInputs& observed,
                const Tensor& uniform) const;

  /// The next state, with no observation to correct it. `uniform` is [N, K].
  State imagine(const State& state, const Tensor& action, const Tensor& uniform) const;

  /// An action as the dynamics take it: one beyond ±1 is scaled back, and keeps a gradient.
  Tensor within_bounds(const Tensor& action) const;

  /// [N, D] → [N, K, C]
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

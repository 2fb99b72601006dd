#pragma once

#include "agents/dreamer/action_critic.h"
#include "agents/dreamer/actor.h"
#include "agents/dreamer/curiosity.h"

namespace reverie::dreamer {

/// The MLP of the actor and of the critic's heads in an agent without dreams.
nn::MlpShape direct_mlp(const Spaces& spaces, const ModelSize& size);

Actor make_actor(const Spaces& spaces, const ModelSize& size, nn::Initializer& init);

/// All of an agent's networks.
struct Networks {
  Networks(const Spaces& spaces, const ModelSize& size, nn::Initializer init);

  /// What the actor reads in a state, where it has `seen` that observation.
  nn::Inputs actor_inputs(const State& state, const Observations& seen) const {
    return dreams ? state.features() : nn::Inputs{direct_features(state, seen)};
  }
  /// [N, ...], for an agent without dreams, which need not look through the latent: the vector
  /// itself, the state's memory, and the latent only if there are images. It has no gradient.
  Tensor direct_features(const State& state, const Observations& seen) const;

  /// Those that their optimisers move.
  nn::NamedTensors actor_parameters() const {
    return dreams ? nn::parameters(actor, "actor") : nn::parameters(fast_actor, "fast_actor");
  }
  nn::NamedTensors critic_parameters() const {
    return dreams ? nn::parameters(critic, "critic")
                  : nn::parameters(action_critic.heads, "action_critic.heads");
  }

  void parts(auto&& part) {
    part("world_model", world_model);
    part("actor", actor);
    if (dreams) {
      part("critic", critic);
      part("slow_critic", slow_critic);
    } else {
      part("fast_actor", fast_actor);
      part("action_critic", action_critic);
      part("log_temperatures", log_temperatures);
    }
    part("ensemble", ensemble);
  }

  bool dreams;
  WorldModel world_model;
  Actor actor;
  // With dreams.
  nn::Head critic;
  nn::Head slow_critic;  // A moving average of the critic, which the critic is drawn towards.
  // Without.
  Actor fast_actor;  // It learns, and `actor` is its moving average, which plays more steadily.
  ActionCritic action_critic;
  Tensor log_temperatures;  // The weights of the entropy of choices, and of continuous values.

  Ensemble ensemble;  // It has members only with curiosity.
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/dreamer/action_critic.h"
#include "agents/dreamer/actor.h"
#include "agents/dreamer/curiosity.h"

namespace reverie::dreamer {

/// Returns the MLP shape of the actor and of the critic's heads in an agent without imagination.
nn::MlpShape direct_mlp(const Spaces& spaces, const ModelSize& size);

Actor make_actor(const Spaces& spaces, const ModelSize& size, nn::Initializer& init);

/// All of an agent's networks.
struct Networks {
  Networks(const Spaces& spaces, const ModelSize& size, nn::Initializer init);

  /// Returns the actor's input for a state and the observation that was `seen` in that state.
  nn::Inputs actor_inputs(const State& state, const Observations& seen) const {
    return dreams ? state.features() : nn::Inputs{direct_features(state, seen)};
  }
  /// Returns the input of the actor and the critic without imagination, [N, ...], with no gradient.
  /// Such an agent always has the real observation, so it reads the vector observations directly,
  /// along with h. It reads the latent only if there are images.
  Tensor direct_features(const State& state, const Observations& seen) const;

  /// These two return the parameters that the actor's and the critic's optimisers train.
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
  // With imagination:
  nn::Head critic;
  nn::Head slow_critic;  // A moving average of the critic, which regularises the critic.
  // Without imagination:
  Actor fast_actor;  // The trained actor. `actor` is its moving average, which acts more steadily.
  ActionCritic action_critic;
  Tensor log_temperatures;  // Log entropy weights: for discrete, then for continuous actions.

  Ensemble ensemble;  // Empty without curiosity.
};

}  // namespace reverie::dreamer

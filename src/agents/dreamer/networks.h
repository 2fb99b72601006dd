#pragma once

#include "agents/dreamer/actor.h"
#include "agents/dreamer/curiosity.h"

namespace reverie::dreamer {

/// All of an agent's networks.
struct Networks {
  Networks(const Spaces& spaces, const ModelSize& size, nn::Initializer init)
      : world_model(spaces, size, init.with_rms_layers(size.recipe.rms_layers)),
        actor(spaces.action, size, init),
        critic(nn::Head::silent(feature_mlp(size), nn::kBins, init)),
        slow_critic(nn::frozen_copy(critic)),
        ensemble(actor.layout.width(), size, init) {}

  void parts(auto&& part) {
    part("world_model", world_model);
    part("actor", actor);
    part("critic", critic);
    part("slow_critic", slow_critic);
    part("ensemble", ensemble);
  }

  WorldModel world_model;
  Actor actor;
  nn::Head critic;
  nn::Head slow_critic;  // A moving average of the critic, which the critic is drawn towards.
  Ensemble ensemble;     // It has members only with curiosity.
};

}  // namespace reverie::dreamer

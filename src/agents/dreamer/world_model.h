#pragma once

#include "agents/dreamer/coders.h"
#include "agents/dreamer/projector.h"
#include "agents/dreamer/rssm.h"
#include "nn/action_layout.h"
#include "nn/ops/twohot.h"

namespace reverie::dreamer {

/// Replayed experience as the networks take it: T steps of B rows.
struct Sequences {
  Observations observations;  // T·B rows.
  Tensor actions;             // [T, B, A]: chosen after each observation.
  Tensor rewards;             // [T·B]: received on arriving.
  Tensor continues;           // [T·B]: 0 where the environment terminated.
  Tensor first;               // [T, B] bool
  Tensor imitation;           // [T·B], as a Batch's. Undefined without recorded data.
  // [B, ...]: what came before step 0. If these are undefined, every row is `first` there.
  Tensor previous_state;  // Packed.
  Tensor previous_action;

  void parts(auto&& part) {
    part("observations", observations);
    part("actions", actions);
    part("rewards", rewards);
    part("continues", continues);
    part("first", first);
    part("imitation", imitation);
    part("previous_state", previous_state);
    part("previous_action", previous_action);
  }
};

struct LossTerm {
  std::string name;
  Tensor values;  // [T·B] or one for them all, before any scaling.
  double scale = 1;
};

/// Each term is also a metric, under its name.
struct WorldModelLoss {
  std::vector<LossTerm> predictions;
  std::vector<LossTerm> regularizers;

  Tensor prediction() const { return sum(predictions); }
  Tensor total() const { return sum(regularizers, prediction()).mean(); }

 private:
  static Tensor sum(std::span<const LossTerm> terms, Tensor before = {});
};

struct WorldModel {
  WorldModel(const Spaces& spaces, const ModelSize& size, nn::Initializer& init);

  /// The posterior state of every slot, [T·B], from the encoder's embeddings of the data's
  /// observations. `uniform` is [T, B, K].
  State observe(const Sequences& data, const Tensor& embeddings, const Tensor& uniform) const;
  State observe(const Sequences& data, const Tensor& uniform) const {
    return observe(data, encoder(data.observations), uniform);
  }
  WorldModelLoss loss(const Sequences& data, const Tensor& embeddings, const State& posterior,
                      double gamma) const;

  /// Both [N].
  Tensor predict_reward(const State& state) const;
  Tensor continue_logit(const State& state) const;
  /// The legal choices, at least one for each field; undefined if the environment has no mask.
  Tensor predict_mask(const State& state, const ActionLayout& actions) const;

  void parts(auto&& part) {
    part("encoder", encoder);
    part("dynamics", dynamics);
    part("decoder", decoder);
    part("reward", reward);
    part("continue", continuation);
    part("mask", mask);
    part("projector", projector);
  }

  Recipe recipe;
  nn::Twohot twohot;  // Of rewards, and of the critic's values.
  Encoder encoder;
  Rssm dynamics;
  Decoder decoder;
  nn::Head reward;
  nn::Head continuation;
  std::optional<nn::Head> mask;
  std::optional<Projector> projector;  // If there are images, and the decoder leaves them out.

 private:
  /// The terms that tie states to what was seen.
  std::vector<LossTerm> observation_losses(const nn::Inputs& features, const Observations& seen,
                                           const Tensor& embeddings) const;
};

}  // namespace reverie::dreamer

#pragma once

#include "agents/dreamer/coders.h"
#include "agents/dreamer/projector.h"
#include "agents/dreamer/rssm.h"
#include "nn/action_layout.h"
#include "nn/ops/twohot.h"

namespace reverie::dreamer {

/// Replayed experience in the form that the networks take: B sequences of T steps.
struct Sequences {
  Observations observations;  // T·B rows.
  Tensor actions;             // [T, B, A]: chosen after each observation.
  Tensor rewards;             // [T·B]: received on arriving at each observation.
  Tensor continues;           // [T·B]: 0 where the environment terminated.
  Tensor first;               // [T, B] bool
  Tensor imitation;           // [T·B]: see `Batch::imitation`. Undefined without recorded data.
  // The state and the action before step 0, both [B, ...]. If they are undefined, every sequence
  // has `first` set at step 0.
  Tensor previous_state;  // See `State::packed`.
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
  Tensor values;  // [T·B], or a scalar for the whole batch. Not yet multiplied by `scale`.
  double scale = 1;
};

/// The terms of the world model's loss. Each term is also reported as a metric, under its name.
struct WorldModelLoss {
  std::vector<LossTerm> predictions;
  std::vector<LossTerm> regularizers;

  Tensor prediction() const { return sum(predictions); }
  Tensor total() const { return sum(regularizers, prediction()).mean(); }

 private:
  static Tensor sum(std::span<const LossTerm> terms, Tensor before = {});
};

/// Encodes observations into latent states, and predicts from a state the next state, the
/// observation, the reward, and whether the episode continues.
struct WorldModel {
  WorldModel(const Spaces& spaces, const ModelSize& size, nn::Initializer& init);

  /// Returns the posterior state at every step, as [T·B]. `embeddings` is the encoder's output for
  /// the data's observations. `uniform`, [T, B, K], is the noise that samples the latents.
  State observe(const Sequences& data, const Tensor& embeddings, const Tensor& uniform) const;
  State observe(const Sequences& data, const Tensor& uniform) const {
    return observe(data, encoder(data.observations), uniform);
  }
  /// Returns the prediction losses, and the two KL losses between the posterior and the prior.
  WorldModelLoss loss(const Sequences& data, const Tensor& embeddings, const State& posterior,
                      double gamma) const;

  /// Returns the predicted reward, [N].
  Tensor predict_reward(const State& state) const;
  /// Returns the logit of the probability that the episode continues, [N].
  Tensor continue_logit(const State& state) const;
  /// Returns the predicted action mask, which allows at least one choice in each discrete field.
  /// The result is undefined if the environment has no mask.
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
  nn::Twohot twohot;  // The two-hot encoding of rewards and of the critic's values.
  Encoder encoder;
  Rssm dynamics;
  Decoder decoder;
  nn::Head reward;
  nn::Head continuation;
  std::optional<nn::Head> mask;
  std::optional<Projector> projector;  // Present if there are images and they are not decoded.

 private:
  /// Returns the loss terms that make a state predict its observation.
  std::vector<LossTerm> observation_losses(const nn::Inputs& features, const Observations& seen,
                                           const Tensor& embeddings) const;
};

}  // namespace reverie::dreamer

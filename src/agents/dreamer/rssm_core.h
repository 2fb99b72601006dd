#pragma once

#include "agents/dreamer/state.h"
#include "nn/ops/matmul.h"

/// A core is the recurrent step of the RSSM. It maps a state and an embedded action to the next h.
namespace reverie::dreamer {

/// The core of the 2023 recipe: one input layer and a dense GRU, with a learned initial state.
struct DenseCore {
  DenseCore(int64_t action_width, const ModelSize& size, nn::Initializer& init)
      : initial_h(init.constant({size.recurrent_units}, 0)),
        input(size.latent_width() + action_width, size.dense_units, init),
        gru(size.dense_units, size.recurrent_units, init) {}

  static Tensor embed(const Tensor& action) { return nn::operand(action); }
  Tensor operator()(const State& state, const Tensor& action) const {
    return gru(state.h, input({state.z, action}));
  }

  void parts(auto&& part) {
    part("initial_h", initial_h);
    part("input", input);
    part("gru", gru);
  }

  Tensor initial_h;  // The initial h is the tanh of this.
  nn::Block input;
  nn::Gru gru;
};

/// The core of the 2025 recipe: separate input layers for h, z and the action, and a block GRU.
struct BlockCore {
  BlockCore(int64_t action_width, const ModelSize& size, nn::Initializer& init)
      : from_h(size.recurrent_units, size.dense_units, init),
        from_z(size.latent_width(), size.dense_units, init),
        from_action(action_width, size.dense_units, init),
        gru(3 * size.dense_units, size.recurrent_units, init) {}

  Tensor embed(const Tensor& action) const { return from_action({action}); }
  Tensor operator()(const State& state, const Tensor& action) const {
    return gru(state.h, nn::join({from_h({state.h}), from_z({state.z}), action}));
  }

  void parts(auto&& part) {
    part("from_h", from_h);
    part("from_z", from_z);
    part("from_action", from_action);
    part("gru", gru);
  }

  nn::Block from_h;
  nn::Block from_z;
  nn::Block from_action;
  nn::BlockGru gru;
};

}  // namespace reverie::dreamer

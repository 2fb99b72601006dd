#pragma once

#include "agents/dreamer/state.h"
#include "nn/ops/matmul.h"

/// The recurrent step of each recipe: from a state and an embedded action to the next h.
namespace reverie::dreamer {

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

  Tensor initial_h;  // Before its tanh.
  nn::Block input;
  nn::Gru gru;
};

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

#pragma once

#include "agents/cloning/examples.h"
#include "config/config.h"
#include "nn/image_coders.h"

namespace reverie::cloning {

/// The layers of `fcnet_hiddens`.
struct Hidden {
  Hidden() = default;
  Hidden(int64_t inputs, const CloningConfig& config, nn::Initializer& init);

  Tensor operator()(nn::Inputs x) const;

  void parts(auto&& part) {
    for (int i = 0; nn::Linear& layer : layers) part(std::to_string(i++), layer);
  }

  bool uses_relu = false;
  std::vector<nn::Linear> layers;
};

/// Those, and a linear output.
struct Perceptron {
  Perceptron(int64_t inputs, int64_t outputs, const CloningConfig& config, nn::Initializer& init)
      : hidden(inputs, config, init),
        out(nn::Linear::uniform(config.hiddens.back(), outputs, init)) {}

  Tensor operator()(const nn::Inputs& x) const { return out({hidden(x)}); }

  void parts(auto&& part) {
    part("hidden", hidden);
    part("out", out);
  }

  Hidden hidden;
  nn::Linear out;
};

/// A GRU over what has been seen. It never sees the actions, since it would learn to repeat them.
struct Memory {
  Memory(int64_t inputs, int64_t units, nn::Initializer& init);

  /// Its state after each step, each [B, units].
  std::vector<Tensor> operator()(const nn::Inputs& seen, const History& history) const;

  void parts(auto&& part) {
    part("input", input);
    part("gru", gru);
  }

  nn::Linear input;
  nn::Gru gru;
};

/// All that is known in N slots: the vector, each image's embedding, and the memory.
struct Features {
  nn::Inputs parts;
  Tensor last_state;  // [B, units], of the memory; undefined without one.

  /// The parts, and then more inputs.
  nn::Inputs with(const std::vector<Tensor>& more) const;
};

/// Makes features. An image goes through Dreamer's convolutions.
struct Encoder {
  Encoder(const Space& observation, const CloningConfig& config, nn::Initializer& init);

  Features operator()(const nn::Observations& observations, const History& history = {}) const;

  void parts(auto&& part) {
    part("images", images);
    part("memory", memory);
  }

  int64_t width;  // Of the features.
  std::vector<nn::ImageEncoder> images;
  std::optional<Memory> memory;
};

}  // namespace reverie::cloning

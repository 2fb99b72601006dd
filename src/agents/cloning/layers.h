#pragma once

#include "agents/cloning/examples.h"
#include "config/config.h"
#include "nn/image_coders.h"

namespace reverie::cloning {

/// The hidden layers that the `fcnet_hiddens` setting describes.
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

/// Hidden layers followed by a linear output.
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

/// A GRU over the observations. It never sees past actions, because the policy would learn to
/// repeat them.
struct Memory {
  Memory(int64_t inputs, int64_t units, nn::Initializer& init);

  /// Returns the GRU's state after each step, each [B, units].
  std::vector<Tensor> operator()(const nn::Inputs& seen, const History& history) const;

  void parts(auto&& part) {
    part("input", input);
    part("gru", gru);
  }

  nn::Linear input;
  nn::Gru gru;
};

/// The encoder's output for N steps: the vector observations, each image's embedding, and the
/// memory.
struct Features {
  nn::Inputs parts;
  Tensor last_state;  // [B, units]: the memory's last state. Undefined without memory.

  /// Returns `parts` followed by the inputs in `more`.
  nn::Inputs with(const std::vector<Tensor>& more) const;
};

/// Encodes observations as features. Images go through the same convolutions as in Dreamer.
struct Encoder {
  Encoder(const Space& observation, const CloningConfig& config, nn::Initializer& init);

  Features operator()(const nn::Observations& observations, const History& history = {}) const;

  void parts(auto&& part) {
    part("images", images);
    part("memory", memory);
  }

  int64_t width;  // The total width of the features.
  std::vector<nn::ImageEncoder> images;
  std::optional<Memory> memory;
};

}  // namespace reverie::cloning

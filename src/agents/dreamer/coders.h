#pragma once

#include "agents/dreamer/state.h"
#include "nn/image_coders.h"

namespace reverie::dreamer {

/// Encodes observations as embeddings, [N, width]. An embedding is the MLP's output for the vector
/// observations, followed by the output for each image.
struct Encoder {
  Encoder(const Space& space, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const Observations& observations) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
  }

  std::optional<nn::Mlp> vector;
  std::vector<nn::ImageEncoder> images;
  int64_t width = 0;
  int64_t image_width = 0;  // The last columns of an embedding, which come from images.
};

/// Decodes a state's features to observations. The action mask is not decoded, and images are
/// decoded only if the model has image decoders.
struct Decoder {
  Decoder(const Space& space, const ModelSize& size, nn::Initializer& init);

  Observations operator()(const nn::Inputs& features) const;
  /// Returns the terms of the reconstruction loss, each [N, ...].
  std::vector<Tensor> errors(const nn::Inputs& features, const Observations& target) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
  }

  std::optional<nn::Head> vector;
  std::vector<nn::ImageDecoder> images;
  std::vector<Slice> classified;  // The columns of the vector that are predicted as logits.
};

}  // namespace reverie::dreamer

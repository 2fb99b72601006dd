#pragma once

#include "agents/dreamer/state.h"
#include "nn/image_coders.h"

namespace reverie::dreamer {

/// Observations → embeddings, [N, width]: an MLP's for the vector, beside each image's.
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
  int64_t image_width = 0;  // Of that, at its end.
};

/// Features → observations, without their mask, and with images only if the model decodes them.
struct Decoder {
  Decoder(const Space& space, const ModelSize& size, nn::Initializer& init);

  Observations operator()(const nn::Inputs& features) const;
  /// Terms of the loss, each [N, ...].
  std::vector<Tensor> errors(const nn::Inputs& features, const Observations& target) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
  }

  std::optional<nn::Head> vector;
  std::vector<nn::ImageDecoder> images;
  std::vector<Slice> classified;  // The columns of the vector that are logits.
};

}  // namespace reverie::dreamer

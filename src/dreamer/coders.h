#pragma once

#include "dreamer/observation.h"
#include "dreamer/state.h"
#include "nn/convolution.h"

namespace reverie::dreamer {

/// Four convolutions. An image is first padded until they can halve its sides evenly.
struct ImageEncoder {
  ImageEncoder(const Field& image, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const Tensor& images) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<nn::DownBlock> blocks;
};

struct ImageDecoder {
  ImageDecoder(const Field& image, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const nn::Inputs& features) const;

  void parts(auto&& part) {
    part("linear", linear);
    part("blocks", blocks);
    part("out", out);
  }

  Shape shape;  // Both [height, width, channels].
  Shape smallest_map;
  nn::Linear linear;
  std::vector<nn::UpBlock> blocks;
  nn::UpOutput out;
};

/// Observations → embeddings, [N, width]: an MLP's for the vector, beside each image's.
struct Encoder {
  Encoder(const Space& space, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const Observations& observations) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
  }

  std::optional<nn::Mlp> vector;
  std::vector<ImageEncoder> images;
  int64_t width = 0;
};

/// Features → observations, without their mask.
struct Decoder {
  Decoder(const Space& space, const ModelSize& size, nn::Initializer& init);

  Observations operator()(const nn::Inputs& features) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("images", images);
  }

  std::optional<nn::Head> vector;
  std::vector<ImageDecoder> images;
};

}  // namespace reverie::dreamer
